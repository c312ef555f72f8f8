/** No package has all of Headlamp. This puts its plugin loader, sidebar and router on one page. */

import 'headlamp/i18n/config';
// Headlamp's modules import each other in circles, which resolve if they are entered here.
import 'headlamp/index';
import { addAPIProvider } from '@iconify/react';
import { Box, CssBaseline, ThemeProvider } from '@mui/material';
import { QueryClientProvider } from '@tanstack/react-query';
import { lightTheme } from 'headlamp/components/App/defaultAppThemes';
import RouteSwitcher from 'headlamp/components/App/RouteSwitcher';
import Sidebar from 'headlamp/components/Sidebar';
import { queryClient } from 'headlamp/lib/queryClient';
import { setStore } from 'headlamp/lib/router/createRouteURL';
import { createMuiTheme } from 'headlamp/lib/themes';
import Plugins from 'headlamp/plugin/Plugins';
import { setConfig } from 'headlamp/redux/configSlice';
import store from 'headlamp/redux/stores/store';
import { SnackbarProvider } from 'notistack';
import { createRoot } from 'react-dom/client';
import { Provider, useSelector } from 'react-redux';
import { BrowserRouter } from 'react-router-dom';

function Page() {
  return (
    useSelector(state => state.plugins.loaded) && (
      <Box display="flex">
        <Sidebar />
        <Box component="main" flex={1}>
          <RouteSwitcher requiresToken={() => false} />
        </Box>
      </Box>
    )
  );
}

const name = location.pathname.split('/')[2];
// The package lacks the icons that a real Headlamp bundles, so they would be fetched.
addAPIProvider('', { resources: [location.origin] });
setStore(store);
store.dispatch(setConfig({ clusters: { [name]: { name } } }));
createRoot(document.getElementById('root')).render(
  <Provider store={store}>
    <QueryClientProvider client={queryClient}>
      <ThemeProvider theme={createMuiTheme(lightTheme)}>
        <SnackbarProvider>
          <BrowserRouter>
            <CssBaseline />
            <Plugins />
            <Page />
          </BrowserRouter>
        </SnackbarProvider>
      </ThemeProvider>
    </QueryClientProvider>
  </Provider>,
);
