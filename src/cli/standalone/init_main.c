/* kblame-init(8). It is apart from the collector so that no missing library can stop a boot. */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/standalone/handover.h"
#include "config.h"

static const char usage[] =
	"kblame-init records a boot. The kernel runs it, given one of these options:\n"
	"  init=" KBLAME_SBINDIR "/kblame-init\n"
	"  rdinit=PATH    where PATH is a copy in the initramfs, beside kblame-collector\n"
	"See kblame-init(8).\n";

int main(int argc, char **argv)
{
	if (getpid() == 1 && argc > 0) {
		char beside[PATH_MAX];

		snprintf(beside, sizeof(beside), "%.*skblame-collector",
			 (int)(basename(argv[0]) - argv[0]), argv[0]);
		hand_over_to_init(access(beside, X_OK) == 0 ? beside
							    : KBLAME_SBINDIR "/kblame-collector",
				  argv);
	}
	if (argc == 2 && strcmp(argv[1], "--version") == 0)
		return puts("kblame-init " KBLAME_VERSION) < 0;
	if (argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0))
		return fputs(usage, stdout) < 0;
	fputs(usage, stderr);
	return 2;
}
