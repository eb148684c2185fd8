/* TSDL, the metadata language of CTF 1.8. */
#pragma once

#include "read/ctf/metadata.h"

/* Errors name the line. */
struct error *tsdl_parse(const char *text, struct ctf_metadata *into);
