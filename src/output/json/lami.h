/*
 * LAMI 1.0, the JSON that Trace Compass reads from an external analysis. Results are held until
 * the run has ended: progress lines come before them, and an error takes their place.
 */
#pragma once

#include "base/vec.h"
#include "output/backlog.h"

#define LAMI_VERSION "1.0"

struct lami_column {
	const char *title;
	const char *kind; /* the class of its cells */
	const char *unit; /* or NULL */
};

struct lami_class {
	const char *name; /* NULL if it is not in the metadata, and so is sent with its table */
	const char *title;
	const struct lami_column *columns; /* ends with a zeroed one */
};

#define LAMI_COLUMNS(...) ((const struct lami_column[]){ __VA_ARGS__, { 0 } })
#define LAMI_CLASSES(...) ((const struct lami_class *const[]){ __VA_ARGS__, NULL })

struct lami_metadata {
	const char *title, *description;
	const char *tags; /* separated by spaces */
	const struct lami_class *const *classes;
};

void lami_add_metadata(struct buffer *into, const struct lami_metadata *metadata);
void lami_add_error(struct buffer *into, const char *message);

/* The rows of one table. A zeroed one is empty. */
struct lami_rows {
	struct backlog text;
	size_t count;
	bool row_has_cells;
};

void lami_rows_deinit(struct lami_rows *rows);
void lami_begin_row(struct lami_rows *rows);

/* Each of these adds a cell. `kind` is number, timestamp, duration, size or ratio. */
void lami_integer(struct lami_rows *rows, const char *kind, uint64_t value);
void lami_signed(struct lami_rows *rows, int64_t number);
/* What is not finite is unknown. */
void lami_real(struct lami_rows *rows, const char *kind, double value);
void lami_bool(struct lami_rows *rows, bool value);
/* `kind` is string, path, syscall, disk or netif. NULL is unknown. */
void lami_text(struct lami_rows *rows, const char *kind, const char *text);
void lami_time_range(struct lami_rows *rows, uint64_t begin_ns, uint64_t end_ns);
/* What is NULL or negative is left out. */
void lami_process(struct lami_rows *rows, const char *name, int64_t pid, int64_t tid);
void lami_irq(struct lami_rows *rows, bool is_hard, uint64_t number, const char *name);
/* Negative is unknown. */
void lami_cpu(struct lami_rows *rows, int64_t cpu);
void lami_fd(struct lami_rows *rows, int64_t fd);
void lami_unknown(struct lami_rows *rows);
void lami_not_applicable(struct lami_rows *rows);

struct lami_table {
	const char *class_name;
	char *head;
	struct lami_rows rows;
};

typedef VEC(struct lami_table) lami_results;

/* Takes the rows, and leaves them empty. A table without rows is left out. */
void lami_results_add(lami_results *results, const struct lami_class *class, const char *subtitle,
		      uint64_t begin_ns, uint64_t end_ns, struct lami_rows *rows);
void lami_results_drop(lami_results *results, const struct lami_class *class);
/* The tables of a class come together. Leaves the results empty. */
void lami_results_print(lami_results *results, struct stream *out);
void lami_results_deinit(lami_results *results);
