/* What a file's reader can still do, tried in a child process on files made for the purpose. */
#include "common/file.h"
#include "common/text.h"
#include "executor/source/sqlite_file.h"
#include "executor/source/sqlite_side_files.h"
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

static char folder[] = "/tmp/askq-jail-XXXXXX";

/* In the child, where cmocka's assertions would jump to the wrong process's runner. */
#define EXPECT(condition)                                                                          \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), _exit(1)))

static void put(const char *name, const char *content, size_t size)
{
    failure why;
    assert_true(file_replace(name, content, size, 0640, &why));
}

static int make_files(void **state)
{
    (void)state;
    if (!mkdtemp(folder) || chdir(folder) != 0 || mkdir("scratch", 0700) != 0)
        return -1;
    static const char wal_header[] = "SQLite format 3\0\x10\0\2\2";
    put("db", wal_header, sizeof wal_header);
    put("other", "secret", 6);
    file_jail_prepare();
    return symlink("other", "db-journal") | symlink(".", "here");
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

static int remove_files(void **state)
{
    (void)state;
    return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static bool opens(const char *name, int flags)
{
    AUTO_CLOSE int fd = open(name, flags, 0600);
    return fd >= 0;
}

static void in_jail(const char *target, void (*attempts)(void))
{
    AUTO_FREE char *path = text_format("%s/%s", folder, target);
    AUTO_FREE char *scratch = text_format("%s/scratch", folder);
    pid_t child = fork();
    if (child == 0) {
        file_jail jail = file_jail_begin();
        sqlite_allow_files(
            &(source_config){.target = path, .options = &(source_options){.immutable = false}},
            &jail);
        file_jail_allow_folder(&jail, scratch, PATHS_WRITE);
        failure why;
        EXPECT(file_jail_enter(&jail, &why) == JAIL_ENTERED);
        attempts();
        _exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

static void try_files(void)
{
    EXPECT(opens("db", O_RDONLY) && opens("db-wal", O_RDONLY) && opens("db-shm", O_RDWR));
    EXPECT(opens("scratch/spill", O_RDWR | O_CREAT) && unlink("scratch/spill") == 0);

    EXPECT(!opens("db", O_WRONLY) && !opens("db", O_RDONLY | O_TRUNC) && !opens("db-wal", O_RDWR));
    EXPECT(truncate("db", 0) != 0 && chmod("db", 0666) != 0);
    EXPECT(unlink("db") != 0 && unlink("db-shm") != 0 && rename("db", "scratch/db") != 0);
    EXPECT(!opens("other", O_RDONLY) && !opens("db-journal", O_RDONLY) && !opens(".", O_RDONLY));
    EXPECT(link("other", "scratch/other") != 0 && !opens("new", O_WRONLY | O_CREAT));
    EXPECT(!opens("/proc/self/environ", O_RDONLY));
}

static void it_reaches_the_source_and_its_side_files_alone(void **state)
{
    (void)state;
    in_jail("db", try_files);
    struct stat made;
    assert_int_equal(stat("db-shm", &made), 0);
    assert_int_equal(made.st_mode & 0777, 0640);
}

static void try_system(void)
{
    EXPECT(socket(AF_INET, SOCK_STREAM, 0) < 0 && socket(AF_UNIX, SOCK_STREAM, 0) < 0);
    EXPECT(_Fork() < 0 && errno == EPERM);
    EXPECT(execl("absent", "absent", NULL) < 0 && errno == EPERM);
    EXPECT(kill(getpid(), 0) != 0);
    EXPECT(mmap(NULL, 4096, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
}

static void it_has_no_sockets_children_or_signals(void **state)
{
    (void)state;
    in_jail("db", try_system);
}

static void try_nothing_opens(void)
{
    EXPECT(!opens("db", O_RDONLY) && !opens("other", O_RDONLY));
}

static void a_link_or_a_folder_as_the_source_opens_nothing(void **state)
{
    (void)state;
    in_jail("here/db", try_nothing_opens);
    in_jail("db-journal", try_nothing_opens);
    in_jail(".", try_nothing_opens);
}

static void try_unlisted_database(void)
{
    AUTO_FREE char *path = text_format("%s/other", folder);
    source_config config = {.target = path, .options = &(source_options){.immutable = false}};
    source_call call = {.cancel_fd = -1};
    sqlite_file file;
    failure why;
    EXPECT(!sqlite_file_open(&file, &config, &call, &why) && call.wants_new_jail);
    EXPECT(strstr(why.message, "the setting file_jail"));
}

static void a_file_that_only_the_jail_refuses_names_the_setting(void **state)
{
    (void)state;
    in_jail("db", try_unlisted_database);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_reaches_the_source_and_its_side_files_alone),
        cmocka_unit_test(it_has_no_sockets_children_or_signals),
        cmocka_unit_test(a_link_or_a_folder_as_the_source_opens_nothing),
        cmocka_unit_test(a_file_that_only_the_jail_refuses_names_the_setting),
    };
    return cmocka_run_group_tests(tests, make_files, remove_files);
}
