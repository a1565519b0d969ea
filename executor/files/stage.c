#include "executor/files/stage.h"
#include "common/file.h"
#include "common/text.h"
#include "executor/files/cache.h"
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { BLOCK_BYTES = 256 << 10, UTF8_MAX_BYTES = 4, DECODED_BYTES = BLOCK_BYTES * UTF8_MAX_BYTES };

typedef struct {
    const parse_job *job;
    staged_text *staged;
    bool with_marks;
    int from;
    int to;
    int64_t line;
    char previous; /* 0 before the first byte */
    bool is_misencoded;
} copying;

static void end_line(copying *self, char **at)
{
    bool is_blank = self->previous == '\n' || self->previous == '\r';
    if (is_blank && self->with_marks)
        *(*at)++ = *BLANK_MARK;
    *(*at)++ = '\n';
    self->line++;
}

static bool write_lines(copying *self, const char *text, size_t size, failure *why)
{
    static const char bom[] = "\ufeff";
    if (self->line == 0) {
        size_t skipped = size >= strlen(bom) && !memcmp(text, bom, strlen(bom)) ? strlen(bom) : 0;
        text += skipped;
        size -= skipped;
        for (size_t i = 0; i < size; i++)
            self->staged->has_byte[(unsigned char)text[i]] = true;
        self->line = 1;
        self->previous = '\n';
        /* As UTF-16 has, where it lacks a byte-order mark. */
        self->is_misencoded |= size >= 2 && (!text[0] || !text[1]);
    }
    AUTO_FREE char *lines = memory_resize(NULL, size + 1, 2);
    char *at = lines;
    for (size_t i = 0; i < size; self->previous = text[i++])
        if (text[i] != '\n' && text[i] != '\r')
            *at++ = text[i];
        else if (text[i] == '\r' || self->previous != '\r')
            end_line(self, &at);
    return file_write_all(self->to, lines, (size_t)(at - lines)) ||
           cache_cannot_write(self->staged->path, why);
}

static bool write_end(const copying *self, failure *why)
{
    bool is_ended = self->line == 0 || self->previous == '\n' || self->previous == '\r';
    const char *end = &("\n" END_MARK "\n")[is_ended];
    return !self->with_marks || file_write_all(self->to, end, strlen(end)) ||
           cache_cannot_write(self->staged->path, why);
}

static bool copy_blocks(copying *self, iconv_t decoder, failure *why)
{
    AUTO_FREE char *block = memory_resize(NULL, BLOCK_BYTES, 1);
    AUTO_FREE char *decoded = memory_resize(NULL, DECODED_BYTES, 1);
    size_t held = 0; /* bytes of a character that the last block cut */
    iconv(decoder, NULL, NULL, NULL, NULL);
    for (ssize_t got = 1; got > 0 && !self->is_misencoded;) {
        got = read(self->from, block + held, BLOCK_BYTES - held);
        if (got < 0)
            return fail(why, KIND_EXECUTION_FAILED, "cannot read %s: %s", self->job->input,
                        strerror(errno));
        char *rest = block;
        char *end = decoded;
        size_t room = DECODED_BYTES;
        held += (size_t)got;
        bool is_whole = iconv(decoder, got > 0 ? &rest : NULL, &held, &end, &room) != (size_t)-1;
        self->is_misencoded = got > 0 ? !is_whole && errno == EILSEQ : held > 0;
        memmove(block, rest, held);
        if (!call_may_continue(self->job->call, why) ||
            !write_lines(self, decoded, (size_t)(end - decoded), why))
            return false;
    }
    return write_end(self, why);
}

/* Sets *bad_line to 0, unless the text is not in the decoder's encoding. */
static bool copy_file(copying self, iconv_t decoder, int64_t *bad_line, failure *why)
{
    AUTO_CLOSE int from = open(self.job->input, O_RDONLY | O_CLOEXEC);
    if (from < 0)
        return fail(why, KIND_EXECUTION_FAILED, "cannot open %s: %s", self.job->input,
                    strerror(errno));
    AUTO_CLOSE int to = open(self.staged->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (to < 0)
        return cache_cannot_write(self.staged->path, why);
    self.from = from;
    self.to = to;
    bool copied = copy_blocks(&self, decoder, why);
    *bad_line = self.is_misencoded ? self.line : 0;
    return copied;
}

bool stage_text(const parse_job *job, bool with_marks, staged_text *out, failure *why)
{
    *out = (staged_text){.path = text_format("%s/staged", job->scratch)};
    copying start = {.job = job, .staged = out, .with_marks = with_marks};
    /* The option is for the files that need it: one that has been saved again as UTF-8 would
     * otherwise be garbled with no error. */
    int64_t bad_line = 0;
    iconv_t checker = iconv_open("UTF-8", "UTF-8");
    bool copied = copy_file(start, checker, &bad_line, why);
    iconv_close(checker);
    if (copied && bad_line > 0 && job->decoder)
        copied = copy_file(start, job->decoder, &bad_line, why);
    if (!copied || bad_line == 0)
        return copied;
    remark_add(job->remarks, REMARK_REFUSED, NULL,
               "line %lld is not %s text: save the file as UTF-8, or name its encoding, as in "
               "--encoding windows-1252 or --encoding utf-16",
               (long long)bad_line, job->decoder ? job->options->encoding : "UTF-8");
    staged_text_release(out);
    return true;
}

void staged_text_release(staged_text *self)
{
    if (self->path)
        unlink(self->path);
    free(self->path);
    self->path = NULL;
}
