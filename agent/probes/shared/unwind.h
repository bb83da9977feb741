/* The calling thread's return addresses, quickly enough to take at every malloc and free. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* From the caller of the function whose __builtin_frame_address(0) is `frame`. Returns how many. */
size_t unwind_from(void *const *frame, uintptr_t *returns, size_t limit);

/* Code has been unloaded, and other code may take its addresses. */
void unwind_forget(void);
