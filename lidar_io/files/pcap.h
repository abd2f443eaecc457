/* The UDP datagrams of a pcap or pcapng file. */
#ifndef BR_LIDAR_IO_PCAP_H
#define BR_LIDAR_IO_PCAP_H

#include <stdbool.h>

#include "transport/udp.h"

typedef struct br_pcap br_pcap;

/* Whether a file that starts with these four bytes is a capture. */
bool br_pcap_has_magic(const uint8_t *start);

br_status br_pcap_open(const char *path, br_pcap **out, br_error *err);
void br_pcap_close(br_pcap *pcap);

/* False at the end. The datagram's bytes last until the next call. */
bool br_pcap_next(br_pcap *pcap, br_datagram *datagram);

/* Datagrams so far that lack a fragment, or that the capture's snapshot length cut short. */
size_t br_pcap_incomplete(const br_pcap *pcap);

/* Why reading stopped before the end of the file, as in a capture that was killed, or NULL. */
const char *br_pcap_defect(const br_pcap *pcap);

#endif
