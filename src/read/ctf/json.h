/* The metadata of CTF 2: a sequence of JSON objects, each after a record separator. */
#pragma once

#include "read/ctf/metadata.h"

#define CTF_RECORD_SEPARATOR '\x1e'

struct error *ctf_json_parse(const char *text, size_t size_bytes, struct ctf_metadata *into);
