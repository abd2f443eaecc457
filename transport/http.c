/* libcurl is loaded at the first request. It brings some thirty libraries with it, which every
 * command would otherwise wait for as it starts. */
#include "transport/http.h"

#include <curl/curl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/on_demand.h"

enum { MOST_BYTES = 1 << 20 };

static size_t keep(char *bytes, size_t one, size_t count, void *user)
{
    br_http_reply *reply = user;
    if (one * count > MOST_BYTES - reply->size)
        return 0;
    memcpy(reply->body + reply->size, bytes, one * count);
    reply->size += one * count;
    return count;
}

static void aim(void *library, CURL *curl, br_http_server server, const char *path)
{
    char url[512];
    const bool ipv4 = br_address_is_ipv4(server.address);
    snprintf(url, sizeof url, "http://%s%s%s:%d%s", ipv4 ? "" : "[",
             br_address_format((br_address){.ip = server.address.ip}).text, ipv4 ? "" : "]",
             server.port, path);
    BR_CALL(library, curl_easy_setopt)(curl, CURLOPT_URL, url);
    BR_CALL(library, curl_easy_setopt)(curl, CURLOPT_PROXY, "");
    BR_CALL(library, curl_easy_setopt)
    (curl, CURLOPT_ADDRESS_SCOPE, (long)server.address.interface);
}

static CURLcode perform(void *library, CURL *curl, const char *json, double timeout_s,
                        br_http_reply *out)
{
    CURLcode (*set)(CURL *, CURLoption, ...) = BR_CALL(library, curl_easy_setopt);
    struct curl_slist json_type = {(char[]){"Content-Type: application/json"}, NULL};
    set(curl, CURLOPT_NOSIGNAL, 1L);
    set(curl, CURLOPT_TIMEOUT_MS, lround(fmax(1e3 * timeout_s, 1)));
    set(curl, CURLOPT_WRITEFUNCTION, keep);
    set(curl, CURLOPT_WRITEDATA, out);
    if (json) {
        set(curl, CURLOPT_POSTFIELDS, json);
        set(curl, CURLOPT_HTTPHEADER, &json_type);
    }
    return BR_CALL(library, curl_easy_perform)(curl);
}

static br_status check_reply(void *library, CURL *curl, CURLcode code, br_http_reply *out,
                             br_error *err)
{
    long status = 0;
    char *local = NULL;
    if (code)
        return br_fail(err, code == CURLE_OPERATION_TIMEDOUT ? BR_TIMEOUT : BR_DEVICE, "%s",
                       code == CURLE_WRITE_ERROR ? "the reply is over 1 MiB"
                                                 : BR_CALL(library, curl_easy_strerror)(code));
    BR_CALL(library, curl_easy_getinfo)(curl, CURLINFO_RESPONSE_CODE, &status);
    BR_CALL(library, curl_easy_getinfo)(curl, CURLINFO_LOCAL_IP, &local);
    br_address_parse(local, &out->local);
    return status / 100 == 2 ? BR_OK : br_fail(err, BR_DEVICE, "HTTP status %ld", status);
}

br_status br_http_request(br_http_server server, const char *path, const char *json,
                          double timeout_s, br_http_reply *out, br_error *err)
{
    void *library = br_load_library("libcurl.so.4", err);
    if (!library)
        return err->status;
    *out = (br_http_reply){.body = malloc(MOST_BYTES)};
    CURL *curl = out->body ? BR_CALL(library, curl_easy_init)() : NULL;
    if (!curl) {
        free(out->body);
        return br_fail(err, BR_MEMORY, "out of memory");
    }
    aim(library, curl, server, path);
    const CURLcode code = perform(library, curl, json, timeout_s, out);
    const br_status status = check_reply(library, curl, code, out, err);
    BR_CALL(library, curl_easy_cleanup)(curl);
    if (!status)
        return BR_OK;
    free(out->body);
    return br_error_prefix(err, "%s, HTTP port %d", br_address_format(server.address).text,
                           server.port);
}
