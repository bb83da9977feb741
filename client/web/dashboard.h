/* The dashboard's handlers. docs/internals.md says what each takes and gives. */
#pragma once

#include "client/web/exchange.h"

void overview_get_farm(struct exchange *exchange);
void overview_get_agents(struct exchange *exchange);
void overview_get_jobs(struct exchange *exchange);
void overview_get_job(struct exchange *exchange);

void roll_get_tasks(struct exchange *exchange);

void dossier_get_task(struct exchange *exchange);
void dossier_get_output(struct exchange *exchange);
void dossier_get_crashes(struct exchange *exchange);
void dossier_get_stacks(struct exchange *exchange);

void orders_cancel(struct exchange *exchange);
void orders_retry(struct exchange *exchange);
void orders_release(struct exchange *exchange);
void orders_rerun(struct exchange *exchange);
void orders_mark_agent(struct exchange *exchange);
void orders_drain_agent(struct exchange *exchange);

void submission_post(struct exchange *exchange);
