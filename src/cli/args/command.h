/* Each command and option is declared once, and that drives parsing, help and completion. */
#pragma once

#include "base/error.h"
#include "base/text.h"

enum exit_status {
	STATUS_SUCCESS,
	STATUS_BAD_INPUT,
	STATUS_BAD_USAGE,
	STATUS_CHECK_FAILED,
};

/* Stores an option's value. The message of an error follows "--name: 'value' ". */
typedef struct error *option_parser(void *target, const char *value);

struct command;
/* Appends the values that an option of this command can have. */
typedef void option_lister(const struct command *command, text_list *into);

typedef VEC(const struct table_spec *) spec_list;

static inline void spec_list_deinit(spec_list *list)
{
	VEC_FREE(list);
}

bool spec_list_has(const spec_list *list, const struct table_spec *spec);

struct option {
	const char *name;
	char letter;	   /* or 0 */
	const char *value; /* its name in the help; NULL if it takes none */
	const char *help;
	option_parser *parse; /* NULL if the option is accepted and has no effect */
	size_t offset;	      /* of the target in the command's settings */

	/* Its values, in any letter case and for completion: space-separated, or from a function.
	 */
	const char *choices; /* the parser sees no other, unless it checks_choices */
	bool checks_choices;
	option_lister *list_choices;
	void (*end_help)(struct buffer *help); /* where it names those */
};

/* Its own copy. */
char *option_help(const struct option *option);
/* "START a, b and c" */
struct error *error_none_of(const char *start, const text_list *words);

struct option_group {
	const char *title;
	const struct option *options;
};

#define OPTIONS(...) ((const struct option[]){ __VA_ARGS__, { 0 } })
#define OPTION_GROUPS(...) ((const struct option_group *const[]){ __VA_ARGS__, NULL })

/* Targets: bool, const char *, uint64_t, uint64_t ns (a unit is needed), text_list by commas. */
option_parser option_flag, option_text, option_number, option_duration, option_positive_duration,
	option_list;

/* Adds the whole value to a text_list. */
option_parser option_repeated;

/* Into uint64_t bytes. It needs K, M or G. */
option_parser option_size;

struct invocation {
	const struct command *command;
	void *settings;
	VEC(char *) operands; /* ends with a NULL that is not counted */
	char **words;	      /* all that were parsed */
	text_list values;     /* of options, where they were spelt anew */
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

	/* For completion. */
	const char *verbs;	      /* space-separated, if its first operand is not a file */
	const struct command *nested; /* what nested_commands name */
	void (*list_tables)(spec_list *into); /* if they are not those of its analyses */

	size_t settings_size; /* they start zeroed */
	struct error *(*run)(struct invocation *invocation);
	void (*deinit_settings)(void *settings);
};

/* In the order of the help. Ends with NULL. */
const struct command *const *all_commands(void);
/* What the binary does when it is called by this name; NULL for the usual. */
const struct command *command_of_program(const char *program);
/* The defaults, for a trace and for a boot archive. */
extern const struct command summary_command, boot_command;

/* By a letter, or else by the name up to any "=". NULL if there is none. */
const struct option *command_find_option(const struct command *command, char letter,
					 const char *name);

/* `argv` ends with NULL. Returns the word that named the command, or NULL. */
char **invocation_choose_command(struct invocation *invocation, char **argv);
struct error *invocation_parse(struct invocation *invocation, int argc, char **argv);
/* For a command that is already set. `skipped` points at the word that named it, or is NULL. */
struct error *invocation_parse_words(struct invocation *invocation, char **words, char **skipped);
void invocation_deinit(struct invocation *invocation);
