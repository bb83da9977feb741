/* A job's spec and a task's record, as they come from a peer or from the store.
 * Links: model */
#include "fuzz.h"

#include "proto/model/codec.h"
#include "proto/model/quote.h"
#include "proto/model/spec.h"

static void check_arguments(ProtobufCBinaryData arguments) {
    assert(arguments.len > 1 && arguments.data[arguments.len - 1] == '\0');
    struct buffer text = {0};
    bool described = quote_command(arguments, &text);
    assert(described && text.size < 2 * KIB && strlen((char *)text.data) == text.size);
    buffer_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct error error = {0};
    ProtobufCBinaryData packed = {size, (uint8_t *)bytes};
    Wire__Spec *spec = spec_unpack(packed, &error);
    if (fuzz_explained(spec != NULL, &error)) {
        assert(spec->directory[0] == '/' && (!spec->agent || !strchr(spec->agent, '/')));
        if (spec->has_arguments)
            check_arguments(spec->arguments);
    }
    codec_free(spec);

    Wire__Record *record = spec_unpack_record(packed, &error);
    if (fuzz_explained(record != NULL, &error) && record->has_arguments)
        check_arguments(record->arguments);
    codec_free(record);
    return 0;
}
