import type { Queue, Standing } from "./types";

const matches = (search: string, names: (string | null)[]) =>
  names.some((name) => name?.toLowerCase().includes(search.trim().toLowerCase()));

export function jobsMatching(jobs: Standing[], search: string): Standing[] {
  return jobs.filter((job) => matches(search, [`${job.namespace}/${job.workload}`, job.queue]));
}

/** The cohorts above a match stay, so that the result is still a tree. */
export function queuesMatching(queues: Queue[], search: string): Queue[] {
  const kept = new Set<Queue>();
  const path: Queue[] = [];
  for (const queue of queues) {
    path.splice(queue.depth, Infinity, queue);
    if (matches(search, [queue.name, queue.parent, ...queue.namespaces]))
      path.forEach((each) => kept.add(each));
  }
  return [...kept];
}
