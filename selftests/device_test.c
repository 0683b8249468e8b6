// SPDX-License-Identifier: GPL-2.0-only
/* Every ioctl's arguments, well formed and not. Also built for 32 bits. */

#include "common.h"

#define BAD_ADDRESS 8

static const unsigned long with_argument[] = {
	WSX_IOC_SETUP, WSX_IOC_RUN, WSX_IOC_ENTER, WSX_IOC_REGISTER_BUFFERS, WSX_IOC_STATS,
};

FIXTURE(device) {
	int fd;
};

FIXTURE_SETUP(device)
{
	self->fd = open("/dev/wsx", O_RDWR);
	ASSERT_GE(self->fd, 0);
}

FIXTURE_TEARDOWN(device)
{
	close(self->fd);
}

#define CALL(cmd, type, ...) call(self->fd, cmd, &(struct type){ __VA_ARGS__ })
#define SETUP(...)	CALL(WSX_IOC_SETUP, wsx_params, __VA_ARGS__)
#define RUN(...)	CALL(WSX_IOC_RUN, wsx_run, __VA_ARGS__)
#define ENTER(...)	CALL(WSX_IOC_ENTER, wsx_enter, __VA_ARGS__)
#define REGISTER(...)	CALL(WSX_IOC_REGISTER_BUFFERS, wsx_register, __VA_ARGS__)
#define STATS(...)	CALL(WSX_IOC_STATS, wsx_stats, __VA_ARGS__)
#define REGISTER_ONE(addr, len) \
	REGISTER((uintptr_t)&(struct wsx_buffer){ addr, len }, 1, 0)

static unsigned long resized(unsigned long cmd, unsigned int size)
{
	return (cmd & ~IOCSIZE_MASK) | size << _IOC_SIZESHIFT;
}

TEST(layout_is_fixed)
{
	EXPECT_EQ(96, sizeof(struct wsx_sqe));
	EXPECT_EQ(16, offsetof(struct wsx_sqe, in));
	EXPECT_EQ(40, offsetof(struct wsx_sqe, out));
	EXPECT_EQ(16, sizeof(struct wsx_cqe));
	EXPECT_EQ(128, offsetof(struct wsx_indices, sq_head));
	EXPECT_EQ(256, offsetof(struct wsx_indices, cq_tail));
	EXPECT_EQ(0xc020bb60, WSX_IOC_SETUP);
	EXPECT_EQ(0xc018bb61, WSX_IOC_RUN);
	EXPECT_EQ(0x4010bb62, WSX_IOC_ENTER);
	EXPECT_EQ(0x4010bb63, WSX_IOC_REGISTER_BUFFERS);
	EXPECT_EQ(0xc018bb65, WSX_IOC_STATS);
}

TEST(only_root_and_its_group_may_open_it)
{
	/* Not getgrnam(), which a static program cannot call. */
	gid_t granted = MAX(read_number("/etc/group", "\nwsx:x:"), 0);
	struct stat st;

	ASSERT_EQ(0, stat("/dev/wsx", &st));
	EXPECT_EQ(S_IFCHR | (granted ? 0660 : 0600), st.st_mode);
	EXPECT_EQ(granted, st.st_gid);
	EXPECT_EQ(0, st.st_uid);
}

TEST_F(device, unknown_commands)
{
	char room[256] = {};

	EXPECT_EQ(-ENOTTY, call(self->fd, _IO(WSX_IOC_MAGIC, 0x7f), NULL));
	EXPECT_EQ(-ENOTTY, call(self->fd, WSX_IOC_RUN & ~IOC_OUT, room));
	EXPECT_EQ(-ENOTTY, call(self->fd, TCGETS, room));
	EXPECT_EQ(-EINVAL, call(self->fd, WSX_IOC_SHUTDOWN, room));
	EXPECT_EQ(-EINVAL, call(self->fd, WSX_IOC_UNREGISTER_BUFFERS, room));
	EXPECT_EQ(-1, read(self->fd, room, 1));
}

TEST_F(device, arguments_grow_by_size)
{
	char room[256] = { [255] = 1 };

	for (size_t i = 0; i < ARRAY_SIZE(with_argument); i++) {
		unsigned long cmd = with_argument[i];

		EXPECT_EQ(-EFAULT, call(self->fd, cmd, (void *)BAD_ADDRESS));
		EXPECT_EQ(-EINVAL, call(self->fd, resized(cmd, _IOC_SIZE(cmd) - 1), room));
		EXPECT_EQ(-E2BIG, call(self->fd, resized(cmd, 256), room));
	}
	EXPECT_EQ(0, call(self->fd, resized(WSX_IOC_SETUP, 255), room));
}

TEST_F(device, params)
{
	static const struct wsx_params read_only = { .sq_entries = 1 };
	struct wsx_params params = { .sq_entries = 5 };

	EXPECT_EQ(-EINVAL, SETUP(.flags = 32, .sq_entries = 1));
	EXPECT_EQ(-EINVAL, SETUP(.flags = WSX_SETUP_SYSTEM | WSX_SETUP_STEAL_FIRST));
	EXPECT_EQ(-EINVAL, SETUP(.features = 1));
	EXPECT_EQ(-EINVAL, SETUP(.sq_offset = 1));
	EXPECT_EQ(-EINVAL, SETUP(.cq_offset = 1));
	EXPECT_EQ(-EINVAL, SETUP(.map_size = 1));
	EXPECT_EQ(-EINVAL, SETUP(.attach_fd = 1));
	EXPECT_EQ(-EINVAL, SETUP(.cq_entries = 1));
	EXPECT_EQ(-EINVAL, SETUP(.sq_entries = 8, .cq_entries = 7));
	EXPECT_EQ(-E2BIG, SETUP(.sq_entries = WSX_MAX_ENTRIES + 1));
	EXPECT_EQ(-E2BIG, SETUP(.sq_entries = 1, .cq_entries = UINT32_MAX));
	EXPECT_EQ(-EFAULT, call(self->fd, WSX_IOC_SETUP, &read_only));

	ASSERT_EQ(0, call(self->fd, WSX_IOC_SETUP, &params));
	EXPECT_EQ(8, params.sq_entries);
	EXPECT_EQ(16, params.cq_entries);
	EXPECT_EQ(-EEXIST, SETUP());
}

static int try_map(int fd, size_t len, int flags, off_t offset)
{
	return mmap(NULL, len, PROT_READ | PROT_WRITE, flags, fd, offset) == MAP_FAILED ? -errno : 0;
}

TEST_F(device, mmap)
{
	struct wsx_params params = { .sq_entries = 64 };

	EXPECT_EQ(-ENXIO, try_map(self->fd, PAGE, MAP_SHARED, 0));
	ASSERT_EQ(0, call(self->fd, WSX_IOC_SETUP, &params));
	EXPECT_EQ(-EINVAL, try_map(self->fd, params.map_size + PAGE, MAP_SHARED, 0));
	EXPECT_EQ(-EINVAL, try_map(self->fd, params.map_size - PAGE, MAP_SHARED, 0));
	EXPECT_EQ(-EINVAL, try_map(self->fd, params.map_size, MAP_SHARED, PAGE));
	EXPECT_EQ(-EINVAL, try_map(self->fd, params.map_size, MAP_PRIVATE, 0));
	EXPECT_EQ(0, try_map(self->fd, params.map_size, MAP_SHARED, 0));
}

TEST_F(device, run)
{
	struct wsx_sqe *sqes = map_pages(WSX_MAX_RUN * sizeof(*sqes) + PAGE);
	struct wsx_cqe *cqes = map_pages(WSX_MAX_RUN * sizeof(*cqes));
	uint64_t in = (uintptr_t)sqes, out = (uintptr_t)cqes;
	struct wsx_ring ring = { .fd = self->fd };

	ASSERT_EQ(0, mprotect(sqes + WSX_MAX_RUN, PAGE, PROT_NONE));
	EXPECT_EQ(0, RUN());
	EXPECT_EQ(-E2BIG, RUN(in, out, WSX_MAX_RUN + 1, 0));
	EXPECT_EQ(-EINVAL, RUN(in, out, 1, .restart = 1));
	EXPECT_EQ(-EFAULT, RUN(BAD_ADDRESS, out, 1, 0));
	EXPECT_EQ(-EFAULT, RUN(0xffffffff81000000, out, 1, 0));
	EXPECT_EQ(-EFAULT, RUN(in, BAD_ADDRESS, 1, 0));
	EXPECT_EQ(-EFAULT, RUN(in, 0xffffffff81000000, 1, 0));
	EXPECT_EQ(-EFAULT, RUN((uintptr_t)&sqes[WSX_MAX_RUN - 1], out, 2, 0));
	EXPECT_EQ(0, tasks_run(&ring));

	for (int i = 0; i < WSX_MAX_RUN; i++)
		sqes[i].user_data = i;
	ASSERT_EQ(0, RUN(in, out, WSX_MAX_RUN, 0));
	for (int i = 0; i < WSX_MAX_RUN; i++)
		ASSERT_TRUE(cqes[i].user_data == (uint64_t)i && !cqes[i].res);

	EXPECT_EQ(-EEXIST, SETUP());
	EXPECT_EQ(-ENXIO, ENTER());
	EXPECT_EQ(-ENXIO, try_map(self->fd, PAGE, MAP_SHARED, 0));
}

TEST_F(device, enter)
{
	EXPECT_EQ(-ENXIO, ENTER());
	ASSERT_EQ(0, SETUP(.sq_entries = 4));
	EXPECT_EQ(0, ENTER());
	EXPECT_EQ(-EINVAL, ENTER(.flags = 2));
	EXPECT_EQ(-EINVAL, ENTER(.timeout_ns = 1));
	EXPECT_EQ(-EINVAL, ENTER(.wait_nr = 9));
	EXPECT_EQ(-ETIME, ENTER(WSX_ENTER_TIMEOUT, 8, 0));
}

TEST_F(device, register_buffers)
{
	uintptr_t pages = (uintptr_t)map_pages(2 * PAGE);
	struct wsx_buffer second_is_bad[] = { { pages, 1 }, { BAD_ADDRESS, 1 } };

	ASSERT_EQ(0, mprotect((void *)pages + PAGE, PAGE, PROT_READ));
	EXPECT_EQ(-EINVAL, REGISTER((uintptr_t)second_is_bad, 0, 0));
	EXPECT_EQ(-EINVAL, REGISTER((uintptr_t)second_is_bad, 1, .reserved = 1));
	EXPECT_EQ(-E2BIG, REGISTER((uintptr_t)second_is_bad, WSX_MAX_BUFFERS + 1, 0));
	EXPECT_EQ(-EFAULT, REGISTER((uintptr_t)second_is_bad, 2, 0));
	EXPECT_EQ(-EFAULT, REGISTER(BAD_ADDRESS, 1, 0));
	EXPECT_EQ(-EINVAL, REGISTER_ONE(pages, 0));
	EXPECT_EQ(-E2BIG, REGISTER_ONE(pages, WSX_MAX_BUFFER_LEN + 1));
	EXPECT_EQ(-EFAULT, REGISTER_ONE(pages, PAGE + 1));
	EXPECT_EQ(-EFAULT, REGISTER_ONE(UINT64_MAX - 5, 10));
	EXPECT_EQ(-EFAULT, REGISTER_ONE(0xffffffff81000000, 10));

	EXPECT_EQ(-ENOENT, call(self->fd, WSX_IOC_UNREGISTER_BUFFERS, NULL));
	EXPECT_EQ(0, REGISTER_ONE(pages, PAGE));
	EXPECT_EQ(-EEXIST, REGISTER_ONE(pages, PAGE));
	EXPECT_EQ(0, call(self->fd, WSX_IOC_UNREGISTER_BUFFERS, NULL));
	EXPECT_EQ(0, REGISTER_ONE(pages, PAGE));
}

TEST_F(device, stats)
{
	struct wsx_ring ring = { .fd = self->fd };
	uint64_t room[64];

	/* So that the first P is the one that runs it. */
	ASSERT_EQ(0, wsx_set_max_workers(&ring, 1));
	ASSERT_EQ(0, run_spin(&ring, 0));
	EXPECT_EQ(-EINVAL, STATS(.bytes = 1));
	EXPECT_EQ(-EINVAL, STATS((uintptr_t)room, 1, 0, 0));
	EXPECT_EQ(-EINVAL, STATS((uintptr_t)room, 1, UINT32_MAX, 0));
	EXPECT_EQ(-EFAULT, STATS(BAD_ADDRESS, 1, 8, 0));

	/* A program that knows fewer counters gets those, and one that knows more gets zeros. */
	memset(room, 0xff, sizeof(room));
	EXPECT_EQ(0, STATS((uintptr_t)room, 1, 16, 0));
	EXPECT_EQ(1, room[1]);
	EXPECT_EQ(UINT64_MAX, room[2]);
	EXPECT_EQ(0, STATS((uintptr_t)room, 1, sizeof(room), 0));
	EXPECT_EQ(0, room[63]);
}

TEST_F(device, nothing_works_after_shutdown)
{
	struct wsx_ring ring = { .fd = self->fd };

	ASSERT_EQ(0, SETUP(.sq_entries = 4));
	EXPECT_EQ(0, call(self->fd, WSX_IOC_SHUTDOWN, NULL));
	EXPECT_EQ(0, call(self->fd, WSX_IOC_SHUTDOWN, NULL));
	EXPECT_EQ(-ESHUTDOWN, run_spin(&ring, 0));
	EXPECT_EQ(-ESHUTDOWN, ENTER());
	EXPECT_EQ(-ESHUTDOWN, STATS());
	EXPECT_EQ(-ESHUTDOWN, register_one(&ring, &ring, 1));
}

TEST_HARNESS_MAIN
