/*
 * Shell completion, from the tables that drive parsing. The scripts in data/completion call
 * `kblame --complete PROGRAM WORD...`, with the word under the cursor last, and hold no names.
 *
 * The answer's first line is "words", "files" (besides the words), or "command N" if the Nth word
 * after PROGRAM starts another program's command line. Each further line is a whole word, a tab
 * and a description.
 */
#pragma once

#include "cli/args/command.h"

/* `words` starts with PROGRAM, and ends with NULL. */
struct error *print_completions(char **words);
