-- pto-ls for Neovim 0.11 or later. Copy this file to ~/.config/nvim/plugin/.

vim.filetype.add({ extension = { pto = "pto" } })

vim.api.nvim_create_autocmd("FileType", {
  pattern = "pto",
  command = [[setlocal commentstring=//\ %s expandtab shiftwidth=2]],
})

vim.lsp.config("pto_ls", {
  cmd = { "pto-ls" },
  filetypes = { "pto" },
  root_markers = { "pto-ls.toml", ".git" },
  settings = { pto = { arch = "auto" } },
})
vim.lsp.enable("pto_ls")
