#include "client/cli/listing_json.h"

#include "client/cli/text.h"
#include "common/memory.h"

json_t *listing_json_object(const struct field *fields) {
    json_t *object = json_object();
    for (const struct field *field = fields; field->name; field++)
        MUST(json_object_set_new(object, field->name, field->value) == 0);
    return object;
}

json_t *listing_json_text(const char *text) {
    if (!text)
        return json_null();
    struct buffer valid = {0};
    text_append_utf8(&valid, text);
    json_t *string = json_string((const char *)valid.data);
    buffer_free(&valid);
    return string;
}

json_t *listing_json_texts(const char *const *texts) {
    json_t *array = json_array();
    for (; *texts; texts++)
        MUST(json_array_append_new(array, listing_json_text(*texts)) == 0);
    return array;
}

json_t *listing_json_signal(int number) {
    return number ? json_string(text_signal(number).text) : json_null();
}

json_t *listing_json_integer(bool known, json_int_t number) {
    return known ? json_integer(number) : json_null();
}

json_t *listing_json_real(bool known, double number) {
    return known ? json_real(number) : json_null();
}
