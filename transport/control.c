#include "transport/control.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zmq.h>

#include "base/arena.h"
#include "base/clock.h"
#include "base/numeric.h"
#include "transport/lookup.h"

#define KEY_BYTES 32
#define POLL_MS 50
#define LINGER_MS 500 /* for the last message to be sent */
#define ZAP_ENDPOINT "inproc://zeromq.zap.01"
#define EVENTS "inproc://events"
#define HANDSHAKE_FAILED                                                                           \
    (ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL | ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL |                  \
     ZMQ_EVENT_HANDSHAKE_FAILED_AUTH)

/* The frames of an authentication (ZAP) request, in the order of ZeroMQ's RFC 27. */
enum {
    ZAP_VERSION,
    ZAP_ID,
    ZAP_DOMAIN,
    ZAP_ADDRESS,
    ZAP_IDENTITY,
    ZAP_MECHANISM,
    ZAP_KEY,
    ZAP_FRAMES
};

struct br_control {
    br_arena arena;
    void *context, *socket;
    void *zap;    /* where ZeroMQ asks a listener whether a peer's key is known */
    void *events; /* of failed handshakes */
    bool listens, answered, refusal_noted;
    uint8_t peer[KEY_BYTES];
    const br_monitor *monitor;
    char address[300];
};

br_status br_control_make_keys(br_control_keys *one, br_control_keys *other, br_error *err)
{
    if (zmq_curve_keypair(other->peer, one->secret) || zmq_curve_keypair(one->peer, other->secret))
        return br_fail(err, BR_IO, "ZeroMQ cannot make CURVE keys: %s", zmq_strerror(errno));
    return BR_OK;
}

bool br_control_is_key(const char *text)
{
    uint8_t key[KEY_BYTES];
    return strlen(text) == BR_KEY_TEXT - 1 && zmq_z85_decode(key, text);
}

static bool set_int(void *socket, int option, int value)
{
    return !zmq_setsockopt(socket, option, &value, sizeof value);
}

static bool set_key(void *socket, int option, const char *key)
{
    return !zmq_setsockopt(socket, option, key, BR_KEY_TEXT);
}

/* Without a ZAP handler, ZeroMQ would let in any peer that knows the listener's public key. */
static bool secure(br_control *self, const br_control_keys *keys)
{
    char own[BR_KEY_TEXT];
    if (!set_key(self->socket, ZMQ_CURVE_SECRETKEY, keys->secret))
        return false;
    if (!self->listens)
        return !zmq_curve_public(own, keys->secret) &&
               set_key(self->socket, ZMQ_CURVE_PUBLICKEY, own) &&
               set_key(self->socket, ZMQ_CURVE_SERVERKEY, keys->peer);
    self->zap = zmq_socket(self->context, ZMQ_REP);
    return self->zap && !zmq_bind(self->zap, ZAP_ENDPOINT) &&
           zmq_z85_decode(self->peer, keys->peer) && set_int(self->socket, ZMQ_CURVE_SERVER, 1);
}

static bool make_sockets(br_control *self, const br_control_keys *keys)
{
    const int64_t longest = BR_CONTROL_BYTES + 1024; /* with CURVE's own bytes */
    self->context = zmq_ctx_new();
    if (!self->context || zmq_ctx_set(self->context, ZMQ_BLOCKY, 0))
        return false;
    self->socket = zmq_socket(self->context, self->listens ? ZMQ_REP : ZMQ_REQ);
    self->events = zmq_socket(self->context, ZMQ_PAIR);
    return self->socket && self->events && secure(self, keys) &&
           set_int(self->socket, ZMQ_LINGER, self->listens ? LINGER_MS : 0) &&
           !zmq_setsockopt(self->socket, ZMQ_MAXMSGSIZE, &longest, sizeof longest) &&
           !zmq_socket_monitor(self->socket, EVENTS, HANDSHAKE_FAILED) &&
           set_int(self->events, ZMQ_RCVHWM, 0) && !zmq_connect(self->events, EVENTS);
}

static br_status attach(br_control *self, const br_control_config *config, br_error *err)
{
    const char *address = config->address;
    char endpoint[sizeof self->address], *end = NULL;
    size_t size = sizeof endpoint;
    const char *colon = strrchr(address, ':');
    const long port = colon ? strtol(colon + 1, &end, 10) : -1;
    if (port < !self->listens || port > UINT16_MAX || *end || end == colon + 1 ||
        colon == address || strchr(address, '/') || strlen(address) > size - 8)
        return br_fail(err, BR_INPUT, "'%s' is not HOST:PORT, such as 192.168.1.10:5777", address);
    const size_t scheme = strlen("tcp://");
    snprintf(endpoint, size, "tcp://%s", address);
    /* A listener's address is one of its own or an interface, and is never looked up. */
    if (!self->listens &&
        br_host_in_numbers(address, config->lookup_timeout, endpoint + scheme, size - scheme, err))
        return err->status;
    if (self->listens ? zmq_bind(self->socket, endpoint) : zmq_connect(self->socket, endpoint))
        return br_fail(err, errno == EADDRINUSE ? BR_IO : BR_INPUT, "cannot %s %s: %s",
                       self->listens ? "listen on" : "connect to", address, zmq_strerror(errno));
    if (self->listens)
        zmq_getsockopt(self->socket, ZMQ_LAST_ENDPOINT, endpoint, &size);
    snprintf(self->address, sizeof self->address, "%s",
             self->listens ? endpoint + scheme : address);
    return BR_OK;
}

br_status br_control_open(const br_control_config *config, br_control **out, br_error *err)
{
    br_control *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->listens = config->listens;
    self->monitor = config->monitor;
    const bool made = make_sockets(self, &config->keys);
    if (!made)
        br_error_set(err, BR_IO, "cannot make a CURVE socket: %s", zmq_strerror(errno));
    if (!made || attach(self, config, err)) {
        br_control_close(self);
        return err->status;
    }
    *out = self;
    return BR_OK;
}

void br_control_close(br_control *control)
{
    if (!control)
        return;
    if (control->socket)
        zmq_socket_monitor(control->socket, NULL, 0);
    void *const sockets[] = {control->socket, control->zap, control->events};
    for (size_t i = 0; i < BR_COUNT(sockets); i++)
        if (sockets[i])
            zmq_close(sockets[i]);
    while (control->context && zmq_ctx_term(control->context) && errno == EINTR)
        continue;
    br_arena_free(&control->arena);
}

const char *br_control_address(const br_control *control)
{
    return control->address;
}

static void answer_zap_request(br_control *self)
{
    char frames[ZAP_FRAMES][64];
    int sizes[ZAP_FRAMES];
    for (size_t i = 0; i < ZAP_FRAMES; i++)
        sizes[i] = zmq_recv(self->zap, frames[i], sizeof frames[i], ZMQ_DONTWAIT);
    const bool known =
        sizes[ZAP_KEY] == KEY_BYTES && !memcmp(frames[ZAP_KEY], self->peer, KEY_BYTES);
    zmq_send(self->zap, "1.0", 3, ZMQ_SNDMORE);
    zmq_send(self->zap, frames[ZAP_ID], (size_t)br_clamp(sizes[ZAP_ID], 0, sizeof *frames),
             ZMQ_SNDMORE);
    zmq_send(self->zap, known ? "200" : "400", 3, ZMQ_SNDMORE);
    zmq_send(self->zap, "", 0, ZMQ_SNDMORE); /* no reason, */
    zmq_send(self->zap, "", 0, ZMQ_SNDMORE); /* user, */
    zmq_send(self->zap, "", 0, 0);           /* or metadata */
}

/* A listener goes on waiting for its own peer. */
static br_status take_refusal(br_control *self, br_error *err)
{
    while (zmq_recv(self->events, (char[1]){0}, 1, ZMQ_DONTWAIT) >= 0)
        continue;
    if (!self->listens)
        return br_fail(err, BR_DEVICE,
                       "%s refused this host: the two key files must come from one `beamrig keys`",
                       self->address);
    if (!self->refusal_noted)
        br_note(self->monitor, "Refused a peer that does not hold the right key.");
    self->refusal_noted = true;
    return BR_OK;
}

br_status br_control_send(br_control *control, const void *bytes, size_t size, br_error *err)
{
    if (zmq_send(control->socket, bytes, size, ZMQ_DONTWAIT) >= 0)
        return BR_OK;
    /* ZeroMQ queues for a listener that is not there yet, but gives up on one that refused it. */
    if (errno == EAGAIN && !control->listens && !control->answered)
        return take_refusal(control, err);
    return br_fail(err, BR_IO, "the control link on %s cannot send: %s", control->address,
                   zmq_strerror(errno));
}

static br_status take_message(br_control *self, void *bytes, size_t *size, br_error *err)
{
    const int got = zmq_recv(self->socket, bytes, BR_CONTROL_BYTES, ZMQ_DONTWAIT);
    if (got < 0 || (size_t)got > BR_CONTROL_BYTES)
        return br_fail(err, BR_IO, "the control link on %s cannot receive: %s", self->address,
                       got < 0 ? zmq_strerror(errno) : "a message is too long");
    *size = (size_t)got;
    self->answered = true;
    return BR_OK;
}

br_status br_control_receive(br_control *control, void *bytes, size_t *size, double timeout_s,
                             br_error *err)
{
    const int64_t start = br_clock_ns();
    do {
        zmq_pollitem_t items[] = {{.socket = control->socket, .events = ZMQ_POLLIN},
                                  {.socket = control->events, .events = ZMQ_POLLIN},
                                  {.socket = control->zap, .events = ZMQ_POLLIN}};
        if ((control->listens || !control->answered) && br_should_stop(control->monitor))
            return br_fail(err, BR_STOPPED, "stopped while waiting for the other host");
        if (zmq_poll(items, control->zap ? 3 : 2, POLL_MS) < 0 && errno != EINTR)
            return br_fail(err, BR_IO, "the control link fails: %s", zmq_strerror(errno));
        if (items[2].revents)
            answer_zap_request(control);
        if (items[0].revents)
            return take_message(control, bytes, size, err);
        if (items[1].revents && take_refusal(control, err))
            return err->status;
    } while (br_seconds_since(start) < timeout_s);
    return br_fail(err, BR_TIMEOUT, "the other host has %s %g s on %s",
                   control->answered ? "been silent for" : "not appeared in", timeout_s,
                   control->address);
}
