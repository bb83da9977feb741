/* What clients can ask for. A handler fills in its reply, or fails. */
#pragma once

#include "coordinator/reply.h"

typedef bool request_handler(struct reply *reply, const Wire__Request *request,
                             struct error *error);

void request_handle(struct session *session, const Wire__Request *request);

/* Fills an empty set with the job's tasks that the selection names, whatever their state. It fails
 * if there are none. */
bool request_select(struct store *store, const Wire__Selection *selection, struct idset *ids,
                    struct error *error);

bool request_check_task(struct store *store, uint64_t job, uint32_t task, struct error *error);

/* submit.c */
request_handler request_submit;
void submit_store_record(struct store *store, uint64_t job, uint32_t task,
                         ProtobufCBinaryData packed, const Wire__Record *record);

/* Gives a job that began with no task the command of its first, to be shown by. */
void submit_name_after(struct store *store, uint64_t job, const Wire__Record *first);

/* extend.c */
request_handler request_extend;

/* retry.c */
request_handler request_retry;

/* rerun.c */
request_handler request_rerun;

/* control.c */
request_handler request_cancel;
request_handler request_release;
request_handler request_forbid_requeue;
request_handler request_mark_agent;
request_handler request_drain_agent;
request_handler request_forget;
request_handler request_rotate_keys;
request_handler request_stop_farm;

/* alloc/requests.c */
request_handler request_add_alloc;
request_handler request_list_allocs;
request_handler request_remove_alloc;

/* inbox.c */
request_handler request_send_message;

/* listing.c */
request_handler request_list_tasks;

/* overview.c */
request_handler request_list_jobs;
request_handler request_describe_job;
request_handler request_describe_spec;
request_handler request_list_agents;
request_handler request_describe_farm;

/* history.c */
request_handler request_list_history;

/* outcomes.c */
request_handler request_list_outcomes;

/* watch.c */
request_handler request_watch;
