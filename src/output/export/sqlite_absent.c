/* In a build without SQLite, no exporter is made, and so nothing else here is reached. */
#include "output/export/sqlite.h"

static struct error *absent(void)
{
	return error_new("this kblame was built without SQLite (the Meson feature 'sqlite')");
}

struct error *sqlite_exporter_new(const char *path, struct exporter **ret)
{
	return absent();
}

void sqlite_declare(struct exporter *exporter, const struct table_spec *table)
{
}

struct error *sqlite_check_query(struct exporter *exporter, const char *query, char **ret_missing)
{
	return absent();
}

struct error *sqlite_run_query(struct exporter *exporter, const char *query, size_t limit,
			       struct table **ret)
{
	return absent();
}
