/* How every beamrig call reports failure. */
#ifndef BEAMRIG_STATUS_H
#define BEAMRIG_STATUS_H

#define BR_API __attribute__((visibility("default")))

typedef enum {
    BR_OK = 0,
    BR_INPUT,   /* a bad setting, file or argument, which the user can correct */
    BR_IO,      /* the system refused a read or a write */
    BR_MEMORY,  /* an allocation failed */
    BR_DEVICE,  /* a radio, array, sensor or GPU failed or is missing */
    BR_TIMEOUT, /* a device did not answer in time */
    BR_STOPPED, /* the caller asked to stop */
} br_status;

/* A call that fails fills this and returns the same status. One that succeeds leaves it alone. */
typedef struct {
    br_status status;
    char message[1024];
} br_error;

#endif
