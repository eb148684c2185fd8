/* Being PID 1 for a moment. It uses only libc, and no heap: if it dies, so does the boot. */
#pragma once

/* Runs `collector boot`, waits until it samples or has failed, and becomes the real init. */
_Noreturn void hand_over_to_init(const char *collector, char **argv);
