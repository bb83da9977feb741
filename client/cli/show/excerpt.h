/* A frame's line of source. */
#pragma once

#include "halter.h"

/* For free(), and without its indentation. NULL unless the file is on this machine and has not
 * changed since the program was built: the wrong line would be worse than none. */
char *excerpt_read(const halter_frame *frame);
