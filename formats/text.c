#include "formats/text.h"

#include <iconv.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "formats/file.h"

/* Leaves text that is not valid UTF-16 alone. */
static void convert_utf16(char **text, size_t *size)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return;
    size_t unread = *size, room = 2 * *size;
    char *converted = calloc(room + 1, 1), *from = *text, *to = converted;
    if (converted && iconv(converter, &from, &unread, &to, &room) != SIZE_MAX) {
        free(*text);
        *text = converted;
        *size = (size_t)(to - converted);
    } else {
        free(converted);
    }
    iconv_close(converter);
}

br_status br_text_read(const char *path, size_t limit, char **text, br_error *err)
{
    size_t size;
    if (br_file_read(path, limit, text, &size, err))
        return err->status;
    if (!strncmp(*text, "\xFF\xFE", 2) || !strncmp(*text, "\xFE\xFF", 2))
        convert_utf16(text, &size);
    if (strlen(*text) != size) {
        free(*text);
        *text = NULL;
        return br_fail(err, BR_INPUT, "%s: not a text file; save it as UTF-8 text", path);
    }
    char *to = *text;
    for (const char *from = *text + (strncmp(*text, "\xEF\xBB\xBF", 3) ? 0 : 3); *from; from++)
        if (*from != '\r' || from[1] != '\n')
            *to++ = *from == '\r' ? '\n' : *from;
    *to = '\0';
    return BR_OK;
}
