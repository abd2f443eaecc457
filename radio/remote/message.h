/* The messages between a receiver's host and a transmitter's, as little-endian 64-bit words.
 *
 *     request: BR_REMOTE_REQUEST, its number, then commands with their arguments
 *     reply:   BR_REMOTE_REPLY, that number, a status, then the commands' results or an error text
 */
#ifndef BR_RADIO_REMOTE_MESSAGE_H
#define BR_RADIO_REMOTE_MESSAGE_H

#include "radio/array.h"
#include "transport/control.h"

/* "beamrq" or "beamre", and the protocol's version. */
#define BR_REMOTE_REQUEST INT64_C(0x6265616d72710001)
#define BR_REMOTE_REPLY INT64_C(0x6265616d72650001)

#define BR_REMOTE_BURST ((size_t)1 << 19) /* samples */
#define BR_REMOTE_STEPS 1024

typedef enum {
    BR_REMOTE_HELLO,   /* gives a br_transmitter */
    BR_REMOTE_NOW,     /* gives the time */
    BR_REMOTE_GAIN,    /* dB; gives the gain that was set */
    BR_REMOTE_LOAD,    /* a row and its codes */
    BR_REMOTE_EXPECT,  /* a list of rows */
    BR_REMOTE_PREPARE, /* a list of rows */
    BR_REMOTE_SELECT,  /* a row */
    BR_REMOTE_SWEEP,   /* a time, samples and a list of step times; gives faults, and the earliest
                          time at which it could have been sent */
    BR_REMOTE_GOODBYE,
    BR_REMOTE_COMMANDS,
} br_remote_command;

/* Written at its end and read from its start. Whatever passes either end, or a stated range, marks
 * it as broken and reads as the least of that range. */
typedef struct {
    unsigned char *bytes; /* [BR_CONTROL_BYTES] */
    size_t size, read;
    bool broken;
} br_message;

/* Empties it, and writes the two words that every message starts with. */
void br_message_begin(br_message *message, int64_t kind, int64_t number);

void br_put(br_message *message, int64_t value);
void br_put_real(br_message *message, double value);
void br_put_text(br_message *message, const char *text);
void br_put_codes(br_message *message, const br_code *codes, size_t count);

/* As the 16-bit I and Q that a USRP is sent. */
void br_put_samples(br_message *message, const br_cf *samples, size_t count);

int64_t br_get(br_message *message, int64_t least, int64_t most);
size_t br_get_size(br_message *message, size_t least, size_t most);
br_ticks br_get_time(br_message *message);
double br_get_real(br_message *message, double least, double most);

/* Cut to fit, with '?' for whatever is not printable ASCII. */
void br_get_text(br_message *message, char *text, size_t capacity);
void br_get_codes(br_message *message, br_code *codes, size_t count);
void br_get_samples(br_message *message, br_cf *samples, size_t count);

/* What a transmitter says of itself. */
typedef struct {
    br_radio_info radio;
    bool has_array;
    br_array_info array;
} br_transmitter;

void br_put_transmitter(br_message *message, const br_transmitter *transmitter);

/* `nominal` has room for BR_REMOTE_STATES. */
#define BR_REMOTE_STATES 4096
void br_get_transmitter(br_message *message, br_transmitter *transmitter, br_cf *nominal);

#endif
