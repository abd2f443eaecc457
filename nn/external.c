#include "nn/external.h"

struct br_external *br_external_hold(struct br_external *external)
{
    external->holders++;
    return external;
}

void br_external_release(struct br_external *external)
{
    if (!external || --external->holders)
        return;
    if (external->session)
        external->executor.close(external->session);
    br_arena_free(&external->arena);
}
