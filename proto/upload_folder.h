/* A source that was made by an upload has its files in a folder of its own, which is its target:
 * UPLOADS/TENANT/FOLDER. FOLDER begins by a digest of the source's name, so that another source
 * which is given the same folder neither writes to it nor removes it. */
#pragma once
#include <stdbool.h>

/* A new path under `root`, which the caller frees. Nothing is made. */
char *upload_folder_draw(const char *root, const char *tenant, const char *source_name);
/* Whether `path` was drawn for that source, by its spelling alone. */
bool upload_folder_is_of(const char *path, const char *tenant, const char *source_name);
/* Whether it lies where this process keeps uploads. */
bool upload_folder_is_here(const char *path);
/* Deletes one that lies here. False if it does not, or if any of it is left. */
bool upload_folder_remove(const char *path);
