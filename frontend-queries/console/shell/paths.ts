export const taskPath = (id: string) => `/tasks/${encodeURIComponent(id)}`;
export const queuePath = (id: string) => `/queues/${encodeURIComponent(id)}`;
export const personPath = (id: string) => `/team/${encodeURIComponent(id)}`;
