#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

struct error *library_load(const char *name, const struct library_function *functions, size_t count,
			   void *into)
{
	void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);

	for (size_t i = 0; i < count; i++) {
		void *function = library ? dlsym(library, functions[i].name) : NULL;

		if (!function)
			return error_new("%s", dlerror());
		memcpy((char *)into + functions[i].offset, &function, sizeof(function));
	}
	return NULL;
}
