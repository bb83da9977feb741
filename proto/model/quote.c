#include "proto/model/quote.h"

#include <argz.h>
#include <string.h>

#include "common/text.h"

enum {
    DESCRIPTION_SIZE = 1000
};

bool quote_word(const char *word, struct buffer *text) {
    bool placeholder = strcmp(word, "{}") == 0;
    if (placeholder || (*word && !word[strspn(word, ALPHANUMERIC "_@%+=:,./-")]))
        return buffer_format(text, "%s", word);
    bool done = buffer_format(text, "'");
    for (const char *quote; done && (quote = strchr(word, '\'')); word = quote + 1)
        done = buffer_format(text, "%.*s'\\''", (int)(quote - word), word);
    return done && buffer_format(text, "%s'", word);
}

bool quote_command(ProtobufCBinaryData arguments, struct buffer *text) {
    size_t start = text->size;
    bool done = buffer_format(text, "%s", "");
    const char *argz = (const char *)arguments.data;
    for (const char *word = NULL; done && (word = argz_next(argz, arguments.len, word));) {
        done = (text->size == start || buffer_format(text, " ")) && quote_word(word, text);
        if (done && text->size - start > DESCRIPTION_SIZE) {
            text->size = start + utf8_prefix((char *)text->data + start, DESCRIPTION_SIZE);
            return buffer_format(text, "...");
        }
    }
    return done;
}
