#include <llvm/IR/Module.h>

#include <algorithm>
#include <map>

#include "codegen/gpu/emit_operation.h"

namespace tilec::codegen::gpu {
namespace {

/// A list of constants between these sizes is read from a table. Constant memory is small.
constexpr std::size_t kLeastTable = 16;
constexpr std::size_t kMostTableBytes = 32 << 10;

std::size_t table_bytes(const llvm::Module& module) {
  std::size_t bytes = 0;
  for (const llvm::GlobalVariable& table : module.globals()) {
    if (table.isConstant()) bytes += module.getDataLayout().getTypeAllocSize(table.getValueType());
  }
  return bytes;
}

/// Null if a table would not do.
llvm::GlobalVariable* make_table(const Site& site) {
  const ir::Element element = site.op.result()->type.element;
  llvm::Module& module = *site.thread.builder.GetInsertBlock()->getModule();
  std::vector<llvm::Constant*> entries;
  for (const Registers& operand : site.operands) entries.push_back(llvm::dyn_cast<llvm::Constant>(operand[0]));
  if (element == ir::Element::Bool || entries.size() < kLeastTable || std::ranges::count(entries, nullptr) != 0 ||
      table_bytes(module) + entries.size() * ir::byte_size(element) > kMostTableBytes) {
    return nullptr;
  }
  auto* type = llvm::ArrayType::get(entries[0]->getType(), entries.size());
  return new llvm::GlobalVariable(module, type, true, llvm::GlobalValue::PrivateLinkage,
                                  llvm::ConstantArray::get(type, entries), "tilec$table", nullptr,
                                  llvm::GlobalValue::NotThreadLocal, kConstantSpace);
}

}  // namespace

Registers emit_elementwise(const Site& site) {
  // Broadcasts leave many registers the same.
  std::map<Registers, llvm::Value*> done;
  Registers results;
  for (std::size_t r = 0; r < site.operands[0].size(); ++r) {
    Registers operands;
    for (const Registers& operand : site.operands) operands.push_back(operand[r]);
    llvm::Value*& result = done[operands];
    if (result == nullptr) result = site.thread.arithmetic.emit(site.op, operands);
    results.push_back(result);
  }
  return results;
}

Registers emit_range(const Site& site) {
  llvm::IRBuilder<>& builder = site.thread.builder;
  const Layout layout = site.thread.layout(site.op.result());
  llvm::Value* first = site.thread.first_element(layout);
  Registers values;
  for (const Bits element : subsets_of(register_bits(layout))) {
    values.push_back(builder.CreateAdd(first, builder.getInt32(site.op.attribute_as<Bits>("start") + element)));
  }
  return values;
}

Registers emit_pack(const Site& site) {
  llvm::IRBuilder<>& builder = site.thread.builder;
  const Layout layout = site.thread.layout(site.op.result());
  llvm::Value* first = site.thread.first_element(layout);
  llvm::GlobalVariable* table = make_table(site);
  llvm::Type* type = site.operands[0][0]->getType();
  Registers values;
  for (const Bits element : subsets_of(register_bits(layout))) {
    values.push_back(table != nullptr
                         ? builder.CreateLoad(type, builder.CreateGEP(type, table, builder.CreateOr(first, element)))
                         : emit_choice(builder, first, union_of(thread_bases(layout)),
                                       [&](Bits bits) { return site.operands[element | bits][0]; }));
  }
  return values;
}

Registers emit_view(const Site& site) {
  const ir::Op& op = site.op;
  if (op.opcode == ir::Opcode::Reshape) return site.operands[0];
  const Bases names = op.opcode == ir::Opcode::Broadcast
                          ? without_bits(all_bits(op.result()->type.shape), stretched_bits(op))
                          : transposed_bits(op.operands[0]->type.shape, op.attribute_list());
  const Bits source = register_bits(site.thread.layout(op.operands[0]));
  Registers values;
  for (const Bits element : subsets_of(register_bits(site.thread.layout(op.result())))) {
    values.push_back(site.operands[0][extract_bits(ir::apply_bases(names, element), source)]);
  }
  return values;
}

}  // namespace tilec::codegen::gpu
