/* What reading a SQLite database takes: the file, and the journal, log and index beside it. */
#pragma once
#include "executor/source/driver.h"

/* Lists them for the jail, having made those that SQLite would make. */
void sqlite_allow_files(const source_config *config, file_jail *jail);
/* Lets go of the lock that sqlite_allow_files may have taken. No handle may be open. */
void sqlite_drop_locks(const source_config *config);
