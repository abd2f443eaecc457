/* Finds an FTDI adapter on USB. */
#ifndef BR_TRANSPORT_FTDI_SEARCH_H
#define BR_TRANSPORT_FTDI_SEARCH_H

#include <ftdi.h>

#include "base/error.h"

/* Opens one interface of the adapter with this serial number, or with NULL of the only adapter.
 * Sets `*out` even if it then fails. */
br_status br_ftdi_open(const char *serial, enum ftdi_interface interface, struct ftdi_context **out,
                       br_error *err);

#endif
