/* SPDX-License-Identifier: GPL-2.0-only */
/* A program is linked with the scheduler, so the two always match. */
