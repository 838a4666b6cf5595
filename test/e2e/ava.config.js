export default { files: ['.cache/js/test/e2e/*.e2e.js'], serial: true, timeout: '10m' };
