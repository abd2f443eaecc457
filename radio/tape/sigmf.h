/* The SigMF description of a recording, for other tools. Replay reads the journal instead. */
#ifndef BR_RADIO_TAPE_SIGMF_H
#define BR_RADIO_TAPE_SIGMF_H

#include "base/error.h"

/* Writes it from the journal, in constant memory. */
br_status br_sigmf_describe(const char *journal_path, const char *meta_path, br_error *err);

#endif
