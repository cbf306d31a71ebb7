/* clog2.h - a run as an MPE log, for Jumpshot. */
#pragma once
#include "analyze/selection.h"

/* Writes the selected calls as states, annotations as states and events, and the messages between
 * selected ranks as arrows. Memory grows by 64 bytes for each message. */
bool clog2_export(const struct run *run, const struct selection *selection, const char *path,
                  GError **error);
