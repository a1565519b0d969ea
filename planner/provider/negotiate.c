#include "planner/provider/negotiate.h"
#include "common/memory.h"
#include "common/settings.h"
#include "planner/excerpt.h"
#include "planner/prompt.h"

enum {
    SHORT_REPLY_TOKENS = 2048,
    THINKING_FACTOR = 4,
    THINKING_MIN_TOKENS = 8192,
    /* The request's own fields. The words that point to them are common, so a refusal of one is
     * believed only once the model has answered without it. */
    REFUSES_HINTS = REFUSES_STOP | REFUSES_GRAMMAR | REFUSES_THINKING_SWITCH,
};

typedef struct {
    exchange *chat;
    chat_request wanted;
    int64_t prompt_tokens;
    int64_t usual_tokens;    /* the cap, unless thinking needs more */
    int64_t thinking_tokens; /* the larger cap; 0 when there can be none */
    unsigned given_up;
    bool ran_out; /* a reply to this very chat was spent on thinking */
    bool skips_thinking;
    bool thinks_longer;
} negotiation;

static int64_t larger_cap(const negotiation *self)
{
    const model *target = self->chat->target;
    if (setting_is_given("llm_max_tokens") || self->chat->is_probe)
        return 0;
    int64_t tokens = target->max_tokens * THINKING_FACTOR;
    if (tokens < THINKING_MIN_TOKENS)
        tokens = THINKING_MIN_TOKENS;
    int64_t window = model_window(target);
    if (window && tokens > window - self->prompt_tokens)
        tokens = window - self->prompt_tokens;
    return tokens > self->usual_tokens ? tokens : 0;
}

static void shape_request(negotiation *self)
{
    const model *target = self->chat->target;
    self->given_up |= target->refuses;
    chat_request request = self->wanted;
    request.max_tokens = self->thinks_longer ? self->thinking_tokens : self->usual_tokens;
    if (self->given_up & REFUSES_LONG_REPLY && request.max_tokens > SHORT_REPLY_TOKENS)
        request.max_tokens = SHORT_REPLY_TOKENS;
    if (!target->is_structured || self->given_up & REFUSES_SCHEMA)
        request.schema = NULL;
    if (self->given_up & REFUSES_STOP)
        request.stop = NULL;
    if (self->given_up & REFUSES_GRAMMAR)
        request.grammar = NULL;
    request.skips_thinking = (request.skips_thinking || self->skips_thinking) &&
                             target->provider->format->switches_thinking &&
                             !(self->given_up & REFUSES_THINKING_SWITCH);
    self->chat->request = request;
}

/* The field that a refusal complains of, among those not passed over; 0 for none. */
static unsigned refused_field(const fault *problem, unsigned passed_over)
{
    static const struct {
        unsigned field;
        fault_class class;
        const char *phrases[8];
    } complaints[] = {
        {REFUSES_LONG_REPLY, FAULT_OVERFLOW, {"tokens per min"}},
        {REFUSES_MAX_TOKENS, FAULT_BAD_REQUEST, {"max_completion_tokens"}},
        {REFUSES_TEMPERATURE, FAULT_BAD_REQUEST, {"temperature"}},
        {REFUSES_SEED, FAULT_BAD_REQUEST, {"seed"}},
        {REFUSES_SCHEMA,
         FAULT_BAD_REQUEST,
         {"response_format", "response format", "output_config", "schema", "structured output",
          "structured-output", "JSON mode"}},
        {REFUSES_STOP, FAULT_BAD_REQUEST, {"stop"}},
        {REFUSES_GRAMMAR, FAULT_BAD_REQUEST, {"grammar"}},
        {REFUSES_THINKING_SWITCH, FAULT_BAD_REQUEST, {"think", "chat_template_kwargs"}},
    };
    for (size_t i = 0; i < COUNT_OF(complaints); i++)
        if (problem->class == complaints[i].class && !(passed_over & complaints[i].field) &&
            contains_any(problem->detail, complaints[i].phrases))
            return complaints[i].field;
    return 0;
}

static bool give_up_field(negotiation *self, const fault *problem)
{
    const chat_request *sent = &self->chat->request;
    unsigned passed_over = self->given_up | (sent->stop ? 0 : REFUSES_STOP) |
                           (sent->grammar ? 0 : REFUSES_GRAMMAR) |
                           (sent->skips_thinking ? 0 : REFUSES_THINKING_SWITCH) |
                           (setting_is_given("llm_max_tokens") ? REFUSES_LONG_REPLY : 0);
    unsigned refused =
        self->chat->stopped_in_thought ? REFUSES_STOP : refused_field(problem, passed_over);
    self->given_up |= refused;
    self->chat->target->refuses |= refused & ~(unsigned)REFUSES_HINTS;
    return refused != 0;
}

/* Groq takes the schema, yet answers 400 whenever one reply strays from it. */
static bool strayed_from_schema(const fault *problem)
{
    static const char *const phrases[] = {"validate JSON", "generate JSON", "generated JSON", NULL};
    return problem->class == FAULT_BAD_REQUEST && contains_any(problem->detail, phrases);
}

/* Thinking is turned off where it can be, since those servers take minutes over a larger cap. */
static bool make_room_for_answer(negotiation *self)
{
    self->ran_out = true;
    if (self->chat->target->provider->format->switches_thinking &&
        !self->chat->request.skips_thinking && !(self->given_up & REFUSES_THINKING_SWITCH)) {
        self->skips_thinking = true;
        return true;
    }
    if (self->thinks_longer || !self->thinking_tokens || self->given_up & REFUSES_LONG_REPLY)
        return false;
    self->thinks_longer = true;
    return true;
}

static bool is_too_much(const job *asker, const fault *problem)
{
    if (problem->class == FAULT_STOPPED)
        return !failure_is(&asker->why, KIND_CANCELLED);
    return problem->class == FAULT_OVERFLOW || problem->class == FAULT_BAD_REQUEST ||
           problem->class == FAULT_QUOTA;
}

/* For a larger cap that the server or the budget would not allow. One that was only remembered
 * gives way to the usual cap, which may do for this question. */
static bool retreat_from_larger_cap(negotiation *self, fault *problem)
{
    self->thinks_longer = false;
    self->thinking_tokens = 0;
    if (!self->ran_out)
        return true;
    failure *why = &self->chat->asker->why;
    if (problem->class == FAULT_STOPPED)
        return fail(why, why->kind,
                    "The model spent its %lld tokens on thinking, and cannot be given more: %s",
                    (long long)self->usual_tokens, why->message);
    const fault refusal = *problem;
    return fault_set(problem, FAULT_THINKING, "%lld tokens, and more were refused: %s",
                     (long long)self->usual_tokens, refusal.detail);
}

/* Whether another request may fare better. */
static bool adapt(negotiation *self, fault *problem)
{
    const exchange *chat = self->chat;
    if (problem->class == FAULT_THINKING)
        return !chat->is_probe && make_room_for_answer(self);
    if (chat->request.schema && strayed_from_schema(problem)) {
        self->wanted.schema = NULL;
        return true;
    }
    if (self->thinks_longer && is_too_much(chat->asker, problem))
        return retreat_from_larger_cap(self, problem);
    return give_up_field(self, problem);
}

bool negotiate(exchange *chat, fault *problem)
{
    model *target = chat->target;
    negotiation self = {
        .chat = chat,
        .wanted = chat->request,
        .prompt_tokens = tokens_in_bytes(messages_size(chat->request.messages)),
        .usual_tokens =
            chat->request.max_tokens ? chat->request.max_tokens : model_reply_tokens(target),
        .skips_thinking = target->skips_thinking,
    };
    if (target->context_window && self.prompt_tokens + self.usual_tokens > target->context_window)
        return fault_set(
            problem, FAULT_OVERFLOW,
            "about %lld tokens and a reply of %lld exceed ASKQ_LLM_CONTEXT_WINDOW, %lld",
            (long long)self.prompt_tokens, (long long)self.usual_tokens,
            (long long)target->context_window);
    self.thinking_tokens = larger_cap(&self);
    self.thinks_longer = target->thinks_longer && self.thinking_tokens > 0;

    for (shape_request(&self); !exchange_send(chat, problem); shape_request(&self))
        if (!adapt(&self, problem))
            return false;
    target->refuses |= self.given_up;
    target->skips_thinking |= self.skips_thinking;
    target->thinks_longer |= self.thinks_longer;
    return true;
}
