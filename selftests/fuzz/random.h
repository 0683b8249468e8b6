/* SPDX-License-Identifier: GPL-2.0-only */
/* Random choices. Each thread has its own sequence, which follows from the seed. */
#ifndef WSX_FUZZ_RANDOM_H
#define WSX_FUZZ_RANDOM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

extern __thread uint64_t random_state;

/* SplitMix64. */
static inline uint64_t random64(void)
{
	uint64_t bits = random_state += 0x9e3779b97f4a7c15ULL;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ULL;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111ebULL;
	return bits ^ bits >> 31;
}

static inline uint32_t below(uint32_t limit)
{
	return (random64() >> 32) * limit >> 32;
}

static inline bool one_in(uint32_t count)
{
	return !below(count);
}

#define ONE_OF(...) ({						\
	const uint64_t choices_[] = { __VA_ARGS__ };		\
								\
	choices_[below(sizeof(choices_) / sizeof(*choices_))];	\
})

struct field {
	unsigned char offset;
	unsigned char size;
};

#define FIELD(type, member) { offsetof(type, member), sizeof(((type *)0)->member) }

uint64_t odd_number(void);
void spoil(void *object, struct field field);
void fill_randomly(void *bytes, size_t len);

#endif
