/* Runs the scenarios and writes what their tasks did. */
#include "workload.h"

static void write_task(FILE *out, const struct task *t)
{
	fputs("{\"comm\":\"", out);
	for (const char *s = t->comm; *s; s++)
		fprintf(out, *s == '"' || *s == '\\' ? "\\%c" : "%c", *s);
	fputc('"', out);
	if (t->pid)
		fprintf(out, ",\"pid\":%d,\"tid\":%d", t->pid, t->tid);
	if (t->cpu != ANY_CPU)
		fprintf(out, ",\"cpu\":%d", t->cpu);
	for (int i = 0; i < t->nfacts; i++)
		fprintf(out, ",\"%s\":%ld", t->facts[i].name, t->facts[i].value);
	for (int i = 0; i < t->nios; i++) {
		const struct io *io = &t->ios[i];

		fprintf(out,
			"%s{\"object\":\"%s\",\"call\":\"%s\",\"dir\":\"%s\","
			"\"calls\":%ld,\"bytes\":%ld}",
			i ? "," : ",\"io\":[", io->object, io->call,
			io->dir == 'r' ? "read" : "write", io->calls, io->bytes);
	}
	fputs(t->nios ? "]}\n" : "}\n", out);
}

static void write_results(const char *file)
{
	FILE *out = fopen(file, "a"), *pids = fopen("hold.pids", "a");

	MUST(out && pids);
	for (int i = 0; i < shared->ntasks; i++) {
		write_task(out, &shared->tasks[i]);
		if (shared->tasks[i].holds)
			fprintf(pids, "%d\n", shared->tasks[i].pid);
	}
	MUST(fclose(out) == 0 && fclose(pids) == 0);
}

static int set_param(const char *name, const char *value)
{
#define X(field, unused)           \
	if (!strcmp(name, #field)) \
		return P.field = atol(value), 1;
	PARAMS(X)
#undef X
	if (!strcmp(name, "prefix"))
		return prefix = value, 1;
	if (!strcmp(name, "dm_dir"))
		return dm_dir = value, 1;
	return 0;
}

static int run_scenario(const char *name)
{
	static const struct {
		const char *name;
		void (*run)(void);
		bool only_by_name;
	} scenarios[] = {
		{ "pages", scenario_pages },	   { "files", scenario_files },
		{ "net", scenario_net },	   { "sched", scenario_sched },
		{ "slab", scenario_slab },	   { "spawn", scenario_spawn },
		{ "leaks", scenario_leaks, true }, { "no-leaks", scenario_no_leaks, true },
	};
	int found = 0;

	for (size_t i = 0; i < LEN(scenarios); i++)
		if ((!strcmp(name, "all") && !scenarios[i].only_by_name) ||
		    !strcmp(name, scenarios[i].name)) {
			scenarios[i].run();
			found = 1;
		}
	return found;
}

int main(int argc, char **argv)
{
	struct rlimit files = { 65536, 65536 };

	if (argc == 4 && !strcmp(argv[0], "wl-exec-after"))
		return after_exec(argv);
	if (argc < 3) {
		fputs("usage: workload TRUTH_FILE [name=value ...] SCENARIO ...\n", stderr);
		return 2;
	}
	OK(setrlimit(RLIMIT_NOFILE, &files));
	MUST(getcwd(cwd, sizeof(cwd)));
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	MUST(shared != MAP_FAILED);

	for (int i = 2; i < argc; i++) {
		char *value = strchr(argv[i], '=');

		if (value)
			*value++ = '\0';
		if (!(value ? set_param(argv[i], value) : run_scenario(argv[i]))) {
			fprintf(stderr, "workload: unknown argument %s\n", argv[i]);
			return 2;
		}
	}
	write_results(argv[1]);
	return 0;
}
