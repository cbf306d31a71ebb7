/* payload.c - decodes what MPE_Log_pack packed: big-endian numbers, and texts after their length.
 */
#include <inttypes.h>
#include <string.h>

#include "format/varint.h"
#include "read/mpe.h"
#include "read/mpe/roles.h"

static bool is_from_mpe(const struct call *call)
{
    return call->kind->position[FIELD_END_DATA] == MPE_END_DATA &&
           call->kind->field_count == MPE_FORMAT && call->value_count > MPE_COLOR;
}

static bool take_payload(const struct call *call, int position, struct payload *payload,
                         const char **format)
{
    if (!is_from_mpe(call))
        return false;
    const struct name *described = process_name(call->process, call->values[MPE_FORMAT]);

    memcpy(payload, &call->values[position], sizeof *payload);
    payload->packed_size = CLAMP(payload->packed_size, 0, PAYLOAD_SIZE);
    *format = described && payload->packed_size ? described->text : NULL;
    return payload->packed_size || payload->bytes[0];
}

bool mpe_payload(const struct call *call, struct payload *payload, const char **format)
{
    return take_payload(call, MPE_SHOWN_PAYLOAD, payload, format);
}

static uint64_t take_big_endian(struct bytes *in, unsigned size)
{
    const uint8_t *bytes = take_bytes(in, size);
    uint64_t value = 0;

    for (unsigned i = 0; bytes && i < size; i++)
        value = value << 8 | bytes[i];
    return value;
}

static void append_number(GString *text, char letter, uint64_t bits)
{
    union {
        uint64_t bits;
        float single;
        double real;
    } number = {bits};

    if (letter == 'e')
        g_string_append_printf(text, "%.7g", (double)number.single);
    else if (letter == 'E')
        g_string_append_printf(text, "%.15g", number.real);
    else if (letter == 'x' || letter == 'X')
        g_string_append_printf(text, "0x%" PRIx64, bits);
    else
        g_string_append_printf(text, "%" PRId64,
                               letter == 'h'   ? (int16_t)bits
                               : letter == 'd' ? (int32_t)bits
                                               : (int64_t)bits);
}

/* A value that the payload lacks is shown as a question mark. */
static void append_value(GString *text, char letter, struct bytes *in)
{
    uint64_t value = take_big_endian(in, letter == 's' ? 2 : payload_number_size(letter));
    const char *string = letter == 's' ? (const char *)take_bytes(in, value) : NULL;

    if (in->overrun)
        g_string_append_c(text, '?');
    else if (string)
        g_string_append_len(text, string, (gssize)strnlen(string, value));
    else
        append_number(text, letter, value);
}

static char *decode(const struct payload *payload, const char *format)
{
    const uint8_t *bytes = (const uint8_t *)payload->bytes;
    struct bytes in = {bytes, bytes + payload->packed_size, false};
    GString *text = g_string_new(NULL);

    for (; *format; format++) {
        if (format[0] == '%' && (format[1] == 's' || payload_number_size(format[1])))
            append_value(text, *++format, &in);
        else
            g_string_append_c(text, *format);
    }
    return g_string_free(text, false);
}

static char *hexadecimal(const struct payload *payload)
{
    GString *text = g_string_new("0x");

    for (int i = 0; i < payload->packed_size; i++)
        g_string_append_printf(text, "%02x", (uint8_t)payload->bytes[i]);
    return g_string_free(text, false);
}

char *mpe_payload_text(const struct call *call, enum mpe_payload_choice choice)
{
    int position = choice == MPE_SHOWN ? MPE_SHOWN_PAYLOAD : MPE_REPLACED_PAYLOAD;
    struct payload payload;
    const char *format;

    if (!take_payload(call, position, &payload, &format))
        return NULL;
    if (!payload.packed_size)
        return g_strndup(payload.bytes, PAYLOAD_SIZE);
    return format ? decode(&payload, format) : hexadecimal(&payload);
}
