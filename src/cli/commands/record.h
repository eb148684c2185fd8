/* The record command, for the table of commands and for front ends that record too. */
#pragma once

#include "cli/args/command.h"
#include "record/request.h"

struct record_settings {
	struct record_request request;
	text_list analyses; /* the commands of --for */
	bool uses_lttng, omits_summary;
};

void record_settings_deinit(void *settings);

/* What a recording for that command holds; 0 if there is no such command. */
struct kind_set record_kinds_of_command(const char *command);

/* For --for, into a text_list of such commands. */
option_parser record_parse_analyses;
option_lister record_list_analyses;
/* Takes out the probes that add nothing to the other kinds. */
void record_spare_probes(struct kind_set *kinds);

/* `command` ends with NULL, and may be empty. *ret_status becomes the command's. */
struct error *record_command_line(struct record_settings *settings, char *const *command,
				  int *ret_status);

extern const struct command record_command;
