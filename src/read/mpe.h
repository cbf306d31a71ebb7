/* mpe.h - what a state or mark that was logged through MPE has beyond its fields. Those are NAME,
 * COLOR and, unless they are 0, DATA and END_DATA. Such calls have a lane of their own, no parent
 * and no children, and states may overlap. */
#pragma once
#include "format/mpe.h"
#include "read/call.h"

/* As in MPE, the payload of a state's end is shown in place of that of its start. */
enum mpe_payload_choice { MPE_SHOWN, MPE_REPLACED };

/* The colour that the program chose, as 0xRRGGBB; -1 if the call has none or it is unknown. */
int32_t mpe_color(const struct call *call);
/* The same for an X11 name, in any case and with or without a fill pattern, or for #RRGGBB. */
int32_t color_named(const char *name);

/* The payload as a text, decoded by the described format, to be freed. NULL if there is none, as
 * for every other call. */
char *mpe_payload_text(const struct call *call, enum mpe_payload_choice choice);
/* The shown payload as logged, and its format or NULL. False if there is none. */
bool mpe_payload(const struct call *call, struct payload *payload, const char **format);
