{
  global: npukit_get_device_api;
  local: *;
};
