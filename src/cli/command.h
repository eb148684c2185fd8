/* Each command and option is declared once, and that drives parsing and help. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

enum exit_status {
	STATUS_SUCCESS,
	STATUS_BAD_INPUT,
	STATUS_BAD_USAGE,
	STATUS_CHECK_FAILED,
};

/* Stores an option's value. The message of an error follows "--name: 'value' ". */
typedef struct error *option_parser(void *target, const char *value);

struct option {
	const char *name;
	char letter;	   /* or 0 */
	const char *value; /* its name in the help; NULL if it takes none */
	const char *help;
	option_parser *parse;
	size_t offset; /* of the target in the command's settings */
};

struct option_group {
	const char *title;
	const struct option *options;
};

#define OPTIONS(...) ((const struct option[]){ __VA_ARGS__, { 0 } })
#define OPTION_GROUPS(...) ((const struct option_group *const[]){ __VA_ARGS__, NULL })

/* Targets: bool, const char *, uint64_t, uint64_t ns (a unit is needed), text_list by commas. */
option_parser option_flag, option_text, option_number, option_duration, option_positive_duration,
	option_list;

/* Into uint64_t bytes. It needs K, M or G. */
option_parser option_size;

struct invocation {
	const struct command *command;
	void *settings;
	VEC(char *) operands; /* ends with a NULL that is not counted */
	bool names_command;   /* it is not the default one */
	bool wants_help, wants_version;
	int status;
};

struct command {
	const char *name;
	const char *program; /* it is also what the binary does when called by this name */
	const char *operands;
	const char *summary;
	const char *examples; /* lines */
	const struct option_group *const *groups;
	bool takes_prefixes;	     /* a long option can be cut short, while only one starts so */
	bool runs_a_program;	     /* its first operand ends the options */
	const char *nested_commands; /* space-separated operands that do so too */
	int usage_status; /* for wrong usage, where another tool's is kept; 0 is the usual one */

	size_t settings_size; /* they start zeroed */
	struct error *(*run)(struct invocation *invocation);
	void (*deinit_settings)(void *settings);
};

/* Ends with NULL. */
extern const struct command *const commands[];
extern const struct command summary_command; /* the default */

struct error *invocation_parse(struct invocation *invocation, int argc, char **argv);
/* For a command that is already set. `skipped` points at the word that named it, or is NULL. */
struct error *invocation_parse_words(struct invocation *invocation, char **words, char **skipped);
void invocation_deinit(struct invocation *invocation);
