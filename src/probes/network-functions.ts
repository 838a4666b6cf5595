// Network cards' virtual functions, by PCI id from pci.ids. In a guest they have no link `physfn`,
// and the host may take them away at any time.
const IDS: Readonly<Record<string, string>> = {
  '1077': '1664 8090 8430',
  '10df': '0728',
  '1137': '0071',
  '1414': '00ba',
  '14e4': '1606 1609 163f 166f 16a9 16ad 16af 16c1 16cb 16d3 16dc 16e1 16e5 1806 1807 1808 1809',
  '15b3': '0263 1002 1004 1012 1014 1016 1018 101a 101c 101e a2d3',
  '177d': '9712 a034 a064 a0f8',
  '1924': '1803 1813 1903 1923 1a03 1b03',
  '19e5': '375e 375f 379e 379f a22e a22f',
  '1dd8': '1003',
  '8086':
    '0dd5 10ca 10ed 1515 1520 152e 152f 1530 154c 1564 1565 1571 15a8 15a9 15b4 15c5 1889 1f44 37cd 37d9',
};

export function isNetworkFunction(ids: { class: string; vendor: string; device: string }): boolean {
  return ids.class.startsWith('02') && (IDS[ids.vendor]?.includes(ids.device) ?? false);
}
