/* SPDX-License-Identifier: GPL-2.0-only */
#include <string.h>

#define get_unaligned(p)	({ typeof(*(p)) v_; memcpy(&v_, (void *)(p), sizeof(v_)); v_; })
#define put_unaligned(v, p)	({ typeof(*(p)) w_ = (v); memcpy((void *)(p), &w_, sizeof(w_)); })
