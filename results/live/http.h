/* The server of a live page: read-only, on loopback, in a thread of its own. */
#ifndef BR_RESULTS_LIVE_HTTP_H
#define BR_RESULTS_LIVE_HTTP_H

#include <jansson.h>

#include "base/error.h"

/* The functions run in the server's thread, and give NULL if memory runs out. */
typedef struct {
    const unsigned char *html; /* at / */
    size_t html_size;
    json_t *(*state)(void *user); /* at /state.json */
    char *(*report)(void *user);  /* at /report.html, from malloc(); or NULL for none */
    void *user;
} br_live_content;

/* All zeros is stopped. It must not move in memory. */
typedef struct {
    br_live_content content;
    struct MHD_Daemon *daemon;
} br_live_server;

/* Port 0 takes any that is free. */
br_status br_live_server_start(br_live_server *self, br_live_content content, size_t port,
                               br_error *err);
void br_live_server_stop(br_live_server *self);

size_t br_live_server_port(const br_live_server *self);

#endif
