// The workbench: workflows, apps and the active tab.

import { api } from '../lib/api.js';
import { pageHead, toggle } from '../parts/widgets.js';

/** @type {import('../parts/shell.js').View} */
export const workbenchView = {
  name: 'workbench',
  title: 'Workbench',
  render: (status) => pageHead('Workbench', 'Tabs that you and your agents share.',
    toggle('Workbench', status.workbench, (enabled) => api('POST', '/api/switch', { name: 'workbench', enabled }))),
};
