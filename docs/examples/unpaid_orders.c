/* Orders joined to the payments that follow within 15 minutes, with the unpaid ones reported. */
#include <inttypes.h>
#include <stdio.h>

#include <weir/weir.h>

typedef struct {
    int64_t time;
    int32_t id;
    const char *item;
} order;
WEIR_TYPE(order_type, order, WEIR_TIME(order, time, WEIR_SECONDS), WEIR_FIELD(order, id),
          WEIR_FIELD(order, item));

typedef struct {
    int64_t time;
    int32_t order_id;
} payment;
WEIR_TYPE(payment_type, payment, WEIR_TIME(payment, time, WEIR_SECONDS),
          WEIR_FIELD(payment, order_id));

typedef struct {
    const char *item;
    int64_t seconds_to_pay;
} sale;
WEIR_TYPE(sale_type, sale, WEIR_FIELD(sale, item), WEIR_FIELD(sale, seconds_to_pay));

static const order placed[] = {
    {0, 1, "kettle"}, {60, 2, "lamp"}, {120, 3, "chair"}, {180, 4, "rug"}};

/* The chair is paid for at the last moment, the lamp a second after it, and the rug never. */
static const payment received[] = {{45, 1}, {961, 2}, {1020, 3}};

static void make_sales(weir_context *context, const void *const *orders,
                       const void *const *payments, void *sales, size_t count, void *user)
{
    (void)context, (void)user;
    for (size_t i = 0; i < count; i++) {
        const order *o = orders[i];
        const payment *p = payments[i];
        ((sale *)sales)[i] = (sale){o->item, p->time - o->time};
    }
}

static void print_sales(weir_context *context, const void *records, size_t count, void *user)
{
    (void)context, (void)user;
    for (const sale *s = records; count > 0; s++, count--) {
        printf("paid: %s, after %" PRId64 " s\n", s->item, s->seconds_to_pay);
    }
}

static void print_unpaid(weir_context *context, const void *records, size_t count, void *user)
{
    (void)context, (void)user;
    for (const order *o = records; count > 0; o++, count--) {
        printf("unpaid: %s, order %" PRId32 "\n", o->item, o->id);
    }
}

int main(void)
{
    weir_job *job = weir_job_new();
    weir_stream *orders = weir_from_array(job, &order_type, placed, 4);
    weir_stream *payments = weir_from_array(job, &payment_type, received, 3);
    weir_set_event_time(orders, "time", weir_seconds(5));
    weir_set_event_time(payments, "time", weir_seconds(5));

    weir_stream *sales =
        weir_interval_join(weir_key_by(orders, "id"), weir_key_by(payments, "order_id"),
                           weir_minutes(0), weir_minutes(15), &sale_type, make_sales, NULL);
    weir_to_callback(sales, print_sales, NULL);
    weir_to_callback(weir_side(sales, WEIR_LEFT_UNMATCHED), print_unpaid, NULL);
    weir_discard(weir_side(sales, WEIR_LEFT_LATE));
    weir_discard(weir_side(sales, WEIR_RIGHT_LATE));

    weir_status status = weir_job_run(job);
    if (status != WEIR_OK) {
        fprintf(stderr, "%s\n", weir_job_error(job));
    }
    weir_job_free(job);
    return status != WEIR_OK;
}
