/* A traced call goes through twenty small functions. The probe is optimized as a whole, and these
 * have it join them into a few, which takes a seventh off what a call costs. */
#pragma once

/* All that it calls is inlined into it, but for the next two. */
#define JOINED __attribute__((flatten))

#define APART __attribute__((noinline))
#define RARE __attribute__((cold, noinline))
