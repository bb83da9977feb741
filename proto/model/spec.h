/* What makes a job acceptable. A client checks before it sends, so that a refusal is quick, and
 * the coordinator and agents check again, because they trust no bytes. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"
#include "wire.pb-c.h"

bool spec_check(const Wire__Spec *spec, struct error *error);

/* An argz with a program, within the limits. */
bool spec_check_arguments(ProtobufCBinaryData arguments, struct error *error);

/* Letters, digits and ".-_@+", so that it is safe in a path and on a command line. */
bool spec_check_agent_name(const char *name, struct error *error);

bool spec_check_record(const Wire__Record *record, struct error *error);

/* Between them, a job and one of its tasks must say what to run. */
bool spec_check_runnable(const Wire__Spec *spec, const Wire__Record *record, struct error *error);

/* These unpack and check. The caller frees the result with codec_free. */
Wire__Spec *spec_unpack(ProtobufCBinaryData bytes, struct error *error);
Wire__Record *spec_unpack_record(ProtobufCBinaryData bytes, struct error *error);

struct spec_id {
    char text[sizeof "4294967295"];
};

/* What "{}" stands for in a task, or NULL. It points into `record`, which may be NULL, or `room`.
 */
const char *spec_input(const Wire__Spec *spec, const Wire__Record *record, uint32_t task,
                       struct spec_id *room);

/* Appends `text` with `input`, unless that is NULL, for each "{}". Fails past LIMIT_COMMAND. */
bool spec_expand(ProtobufCBinaryData text, const char *input, struct buffer *expanded,
                 struct error *error);
