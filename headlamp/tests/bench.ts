/** Times the page of a large Zone, and prints `[measure, milliseconds]` pairs. */

import { rig, start } from './browser/session.ts';

const { as, stop } = await start();
const times = [];
await as('admin', '/dns/zones', async page => {
  const count = text => page.getByRole('status').getByText(text).waitFor();
  await page.getByRole('link', { name: rig.zone }).first().hover();
  const opened = performance.now();
  await page.getByRole('link', { name: rig.zone }).first().click();
  await page.getByRole('row').getByText('192.0.2.1').first().waitFor();
  times.push(['From the click to the first rows', performance.now() - opened]);
  await count(new RegExp(`of ${rig.records}$`));
  times.push(['From the click to all records', performance.now() - opened]);

  // From each key to the frame that has its rows, measured in the page.
  const lags = [];
  await page.getByLabel('Filter').focus();
  for (const key of 'st-123') {
    const lag = page.evaluateHandle(() => ({
      done: new Promise(resolve =>
        addEventListener(
          'keydown',
          ({ timeStamp }) => {
            const table = document.querySelector('main table');
            const wait = () =>
              table.isConnected
                ? requestAnimationFrame(wait)
                : resolve(performance.now() - timeStamp);
            wait();
          },
          { once: true },
        ),
      ),
    }));
    await lag;
    await page.keyboard.press(key);
    lags.push(await (await lag).evaluate(it => it.done));
  }
  times.push(['The slowest key in the filter', Math.max(...lags)]);
});
await stop();
console.log(JSON.stringify(times));
