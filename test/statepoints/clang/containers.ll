; ModuleID = 'containers.cpp'
source_filename = "containers.cpp"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

%struct.Node = type { i64, ptr addrspace(1), ptr addrspace(1), i64 }
%struct.Array = type { i64, [64 x ptr addrspace(1)] }
%struct.Array.0 = type { i64, [64 x i64] }

; Function Attrs: mustprogress noinline nounwind uwtable
define dso_local { ptr addrspace(1), ptr addrspace(1) } @_Z5splitPU3AS14Nodel(ptr addrspace(1) noundef %0, i64 noundef %1) local_unnamed_addr #0 !dbg !37 {
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %0, metadata !45, metadata !DIExpression()), !dbg !51
  tail call void @llvm.dbg.value(metadata i64 %1, metadata !46, metadata !DIExpression()), !dbg !51
  %3 = icmp eq ptr addrspace(1) %0, null, !dbg !52
  br i1 %3, label %20, label %4, !dbg !54

4:                                                ; preds = %2
  tail call void @gc_poll() #5, !dbg !55
  %5 = getelementptr inbounds %struct.Node, ptr addrspace(1) %0, i64 0, i32 3, !dbg !56
  %6 = load i64, ptr addrspace(1) %5, align 8, !dbg !56, !tbaa !57
  %7 = icmp slt i64 %6, %1, !dbg !63
  br i1 %7, label %8, label %14, !dbg !64

8:                                                ; preds = %4
  %9 = getelementptr inbounds %struct.Node, ptr addrspace(1) %0, i64 0, i32 2, !dbg !65
  %10 = load ptr addrspace(1), ptr addrspace(1) %9, align 8, !dbg !65, !tbaa !66
  %11 = tail call { ptr addrspace(1), ptr addrspace(1) } @_Z5splitPU3AS14Nodel(ptr addrspace(1) noundef %10, i64 noundef %1), !dbg !67
  %12 = extractvalue { ptr addrspace(1), ptr addrspace(1) } %11, 0, !dbg !67
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %12, metadata !47, metadata !DIExpression(DW_OP_LLVM_fragment, 0, 64)), !dbg !68
  %13 = extractvalue { ptr addrspace(1), ptr addrspace(1) } %11, 1, !dbg !67
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %13, metadata !47, metadata !DIExpression(DW_OP_LLVM_fragment, 64, 64)), !dbg !68
  store ptr addrspace(1) %12, ptr addrspace(1) %9, align 8, !dbg !69, !tbaa !66
  br label %20

14:                                               ; preds = %4
  %15 = getelementptr inbounds %struct.Node, ptr addrspace(1) %0, i64 0, i32 1, !dbg !70
  %16 = load ptr addrspace(1), ptr addrspace(1) %15, align 8, !dbg !70, !tbaa !71
  %17 = tail call { ptr addrspace(1), ptr addrspace(1) } @_Z5splitPU3AS14Nodel(ptr addrspace(1) noundef %16, i64 noundef %1), !dbg !72
  %18 = extractvalue { ptr addrspace(1), ptr addrspace(1) } %17, 0, !dbg !72
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %18, metadata !50, metadata !DIExpression(DW_OP_LLVM_fragment, 0, 64)), !dbg !51
  %19 = extractvalue { ptr addrspace(1), ptr addrspace(1) } %17, 1, !dbg !72
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %19, metadata !50, metadata !DIExpression(DW_OP_LLVM_fragment, 64, 64)), !dbg !51
  store ptr addrspace(1) %19, ptr addrspace(1) %15, align 8, !dbg !73, !tbaa !71
  br label %20

20:                                               ; preds = %2, %14, %8
  %21 = phi ptr addrspace(1) [ %0, %8 ], [ %18, %14 ], [ null, %2 ], !dbg !51
  %22 = phi ptr addrspace(1) [ %13, %8 ], [ %0, %14 ], [ null, %2 ], !dbg !51
  %23 = insertvalue { ptr addrspace(1), ptr addrspace(1) } poison, ptr addrspace(1) %21, 0, !dbg !74
  %24 = insertvalue { ptr addrspace(1), ptr addrspace(1) } %23, ptr addrspace(1) %22, 1, !dbg !74
  ret { ptr addrspace(1), ptr addrspace(1) } %24, !dbg !74
}

declare !dbg !75 dso_local void @gc_poll() local_unnamed_addr #1

; Function Attrs: mustprogress noinline nounwind uwtable
define dso_local noundef ptr addrspace(1) @_Z6insertPU3AS14Nodel(ptr addrspace(1) noundef %0, i64 noundef %1) local_unnamed_addr #0 !dbg !78 {
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %0, metadata !82, metadata !DIExpression()), !dbg !86
  tail call void @llvm.dbg.value(metadata i64 %1, metadata !83, metadata !DIExpression()), !dbg !86
  %3 = tail call { ptr addrspace(1), ptr addrspace(1) } @_Z5splitPU3AS14Nodel(ptr addrspace(1) noundef %0, i64 noundef %1), !dbg !87
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) poison, metadata !84, metadata !DIExpression(DW_OP_LLVM_fragment, 0, 64)), !dbg !86
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) poison, metadata !84, metadata !DIExpression(DW_OP_LLVM_fragment, 64, 64)), !dbg !86
  call void @llvm.dbg.value(metadata i64 %1, metadata !88, metadata !DIExpression()), !dbg !94
  %4 = tail call noundef ptr addrspace(1) @gc_alloc(i32 noundef 2, i32 noundef 1) #5, !dbg !96
  call void @llvm.dbg.value(metadata ptr addrspace(1) %4, metadata !93, metadata !DIExpression()), !dbg !94
  %5 = getelementptr inbounds %struct.Node, ptr addrspace(1) %4, i64 0, i32 3, !dbg !97
  store i64 %1, ptr addrspace(1) %5, align 8, !dbg !98, !tbaa !57
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %4, metadata !85, metadata !DIExpression()), !dbg !86
  %6 = srem i64 %1, 5, !dbg !99
  %7 = icmp eq i64 %6, 0, !dbg !101
  br i1 %7, label %8, label %9, !dbg !102

8:                                                ; preds = %2
  tail call void @gc_poll() #5, !dbg !103
  br label %9, !dbg !103

9:                                                ; preds = %8, %2
  %10 = extractvalue { ptr addrspace(1), ptr addrspace(1) } %3, 1, !dbg !87
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %10, metadata !84, metadata !DIExpression(DW_OP_LLVM_fragment, 64, 64)), !dbg !86
  %11 = extractvalue { ptr addrspace(1), ptr addrspace(1) } %3, 0, !dbg !87
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %11, metadata !84, metadata !DIExpression(DW_OP_LLVM_fragment, 0, 64)), !dbg !86
  %12 = getelementptr inbounds %struct.Node, ptr addrspace(1) %4, i64 0, i32 1, !dbg !104
  store ptr addrspace(1) %11, ptr addrspace(1) %12, align 8, !dbg !105, !tbaa !71
  %13 = getelementptr inbounds %struct.Node, ptr addrspace(1) %4, i64 0, i32 2, !dbg !106
  store ptr addrspace(1) %10, ptr addrspace(1) %13, align 8, !dbg !107, !tbaa !66
  ret ptr addrspace(1) %4, !dbg !108
}

; Function Attrs: mustprogress noinline nounwind uwtable
define dso_local { ptr addrspace(1), i8 } @_Z4findPU3AS14Nodel(ptr addrspace(1) noundef %0, i64 noundef %1) local_unnamed_addr #0 !dbg !109 {
  call void @llvm.dbg.assign(metadata i1 undef, metadata !120, metadata !DIExpression(DW_OP_LLVM_fragment, 72, 56), metadata !121, metadata ptr undef, metadata !DIExpression()), !dbg !122
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %0, metadata !118, metadata !DIExpression()), !dbg !122
  tail call void @llvm.dbg.value(metadata i64 %1, metadata !119, metadata !DIExpression()), !dbg !122
  tail call void @llvm.dbg.value(metadata i8 0, metadata !120, metadata !DIExpression(DW_OP_LLVM_fragment, 64, 8)), !dbg !122
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) undef, metadata !120, metadata !DIExpression(DW_OP_LLVM_fragment, 0, 64)), !dbg !122
  %3 = icmp eq ptr addrspace(1) %0, null, !dbg !123
  br i1 %3, label %23, label %4, !dbg !126

4:                                                ; preds = %2, %4
  %5 = phi i8 [ %12, %4 ], [ 0, %2 ]
  %6 = phi ptr addrspace(1) [ %11, %4 ], [ undef, %2 ]
  %7 = phi ptr addrspace(1) [ %18, %4 ], [ %0, %2 ]
  tail call void @llvm.dbg.value(metadata i8 %5, metadata !120, metadata !DIExpression(DW_OP_LLVM_fragment, 64, 8)), !dbg !122
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %6, metadata !120, metadata !DIExpression(DW_OP_LLVM_fragment, 0, 64)), !dbg !122
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %7, metadata !118, metadata !DIExpression()), !dbg !122
  %8 = getelementptr inbounds %struct.Node, ptr addrspace(1) %7, i64 0, i32 3, !dbg !127
  %9 = load i64, ptr addrspace(1) %8, align 8, !dbg !127, !tbaa !57
  %10 = icmp eq i64 %9, %1, !dbg !130
  call void @llvm.dbg.assign(metadata i1 undef, metadata !120, metadata !DIExpression(DW_OP_LLVM_fragment, 72, 56), metadata !131, metadata ptr undef, metadata !DIExpression()), !dbg !122
  %11 = select i1 %10, ptr addrspace(1) %7, ptr addrspace(1) %6, !dbg !132
  %12 = select i1 %10, i8 1, i8 %5, !dbg !132
  tail call void @llvm.dbg.value(metadata i8 %12, metadata !120, metadata !DIExpression(DW_OP_LLVM_fragment, 64, 8)), !dbg !122
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %11, metadata !120, metadata !DIExpression(DW_OP_LLVM_fragment, 0, 64)), !dbg !122
  tail call void @gc_poll() #5, !dbg !133
  %13 = load i64, ptr addrspace(1) %8, align 8, !dbg !134, !tbaa !57
  %14 = icmp sgt i64 %13, %1, !dbg !135
  %15 = getelementptr inbounds %struct.Node, ptr addrspace(1) %7, i64 0, i32 1, !dbg !136
  %16 = getelementptr inbounds %struct.Node, ptr addrspace(1) %7, i64 0, i32 2, !dbg !136
  %17 = select i1 %14, ptr addrspace(1) %15, ptr addrspace(1) %16, !dbg !136
  %18 = load ptr addrspace(1), ptr addrspace(1) %17, align 8, !dbg !136, !tbaa !137
  tail call void @llvm.dbg.value(metadata i8 %12, metadata !120, metadata !DIExpression(DW_OP_LLVM_fragment, 64, 8)), !dbg !122
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %11, metadata !120, metadata !DIExpression(DW_OP_LLVM_fragment, 0, 64)), !dbg !122
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %18, metadata !118, metadata !DIExpression()), !dbg !122
  %19 = icmp ne ptr addrspace(1) %18, null, !dbg !123
  %20 = and i8 %12, 1, !dbg !138
  %21 = icmp eq i8 %20, 0, !dbg !138
  %22 = select i1 %19, i1 %21, i1 false, !dbg !138
  br i1 %22, label %4, label %23, !dbg !126, !llvm.loop !139

23:                                               ; preds = %4, %2
  %24 = phi ptr addrspace(1) [ undef, %2 ], [ %11, %4 ]
  %25 = phi i8 [ 0, %2 ], [ %12, %4 ], !dbg !122
  %26 = insertvalue { ptr addrspace(1), i8 } poison, ptr addrspace(1) %24, 0, !dbg !142
  %27 = insertvalue { ptr addrspace(1), i8 } %26, i8 %25, 1, !dbg !142
  ret { ptr addrspace(1), i8 } %27, !dbg !142
}

; Function Attrs: mustprogress noinline nounwind uwtable
define dso_local noundef i64 @_Z12sum_of_foundPU3AS14Nodel(ptr addrspace(1) noundef %0, i64 noundef %1) local_unnamed_addr #0 !dbg !143 {
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %0, metadata !147, metadata !DIExpression()), !dbg !155
  tail call void @llvm.dbg.value(metadata i64 %1, metadata !148, metadata !DIExpression()), !dbg !155
  tail call void @llvm.dbg.value(metadata i64 0, metadata !149, metadata !DIExpression()), !dbg !155
  tail call void @llvm.dbg.value(metadata i64 0, metadata !150, metadata !DIExpression()), !dbg !156
  %3 = icmp sgt i64 %1, 0, !dbg !157
  br i1 %3, label %4, label %6, !dbg !158

4:                                                ; preds = %2
  %5 = getelementptr inbounds %struct.Node, ptr addrspace(1) %0, i64 0, i32 1
  br label %8, !dbg !158

6:                                                ; preds = %30, %2
  %7 = phi i64 [ 0, %2 ], [ %31, %30 ], !dbg !155
  ret i64 %7, !dbg !159

8:                                                ; preds = %4, %30
  %9 = phi i64 [ 0, %4 ], [ %31, %30 ]
  %10 = phi i64 [ 0, %4 ], [ %32, %30 ]
  tail call void @llvm.dbg.value(metadata i64 %9, metadata !149, metadata !DIExpression()), !dbg !155
  tail call void @llvm.dbg.value(metadata i64 %10, metadata !150, metadata !DIExpression()), !dbg !156
  %11 = urem i64 %10, 3, !dbg !160
  %12 = icmp eq i64 %11, 0, !dbg !161
  br i1 %12, label %15, label %13, !dbg !161

13:                                               ; preds = %8
  %14 = tail call { ptr addrspace(1), i8 } @_Z4findPU3AS14Nodel(ptr addrspace(1) noundef %0, i64 noundef %10), !dbg !162
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) poison, metadata !152, metadata !DIExpression(DW_OP_LLVM_fragment, 0, 64)), !dbg !163
  tail call void @llvm.dbg.value(metadata i8 poison, metadata !152, metadata !DIExpression(DW_OP_LLVM_fragment, 64, 8)), !dbg !163
  br label %19, !dbg !161

15:                                               ; preds = %8
  %16 = load ptr addrspace(1), ptr addrspace(1) %5, align 8, !dbg !164, !tbaa !71
  %17 = lshr i64 %10, 1, !dbg !165
  %18 = tail call { ptr addrspace(1), i8 } @_Z4findPU3AS14Nodel(ptr addrspace(1) noundef %16, i64 noundef %17), !dbg !166
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) poison, metadata !152, metadata !DIExpression(DW_OP_LLVM_fragment, 0, 64)), !dbg !163
  tail call void @llvm.dbg.value(metadata i8 poison, metadata !152, metadata !DIExpression(DW_OP_LLVM_fragment, 64, 8)), !dbg !163
  br label %19, !dbg !161

19:                                               ; preds = %15, %13
  %20 = phi { ptr addrspace(1), i8 } [ %14, %13 ], [ %18, %15 ]
  %21 = extractvalue { ptr addrspace(1), i8 } %20, 1, !dbg !167
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) poison, metadata !152, metadata !DIExpression(DW_OP_LLVM_fragment, 0, 64)), !dbg !163
  tail call void @llvm.dbg.value(metadata i8 %21, metadata !152, metadata !DIExpression(DW_OP_LLVM_fragment, 64, 8)), !dbg !163
  tail call void @gc_poll() #5, !dbg !168
  %22 = and i8 %21, 1, !dbg !169
  %23 = icmp eq i8 %22, 0, !dbg !169
  br i1 %23, label %30, label %24, !dbg !171

24:                                               ; preds = %19
  %25 = extractvalue { ptr addrspace(1), i8 } %20, 0, !dbg !167
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %25, metadata !152, metadata !DIExpression(DW_OP_LLVM_fragment, 0, 64)), !dbg !163
  %26 = getelementptr inbounds %struct.Node, ptr addrspace(1) %25, i64 0, i32 3, !dbg !172
  %27 = load i64, ptr addrspace(1) %26, align 8, !dbg !172, !tbaa !57
  %28 = mul nsw i64 %27, %10, !dbg !173
  %29 = add nsw i64 %28, %9, !dbg !174
  tail call void @llvm.dbg.value(metadata i64 %29, metadata !149, metadata !DIExpression()), !dbg !155
  br label %30, !dbg !175

30:                                               ; preds = %24, %19
  %31 = phi i64 [ %29, %24 ], [ %9, %19 ], !dbg !155
  tail call void @llvm.dbg.value(metadata i64 %31, metadata !149, metadata !DIExpression()), !dbg !155
  %32 = add nuw nsw i64 %10, 1, !dbg !176
  tail call void @llvm.dbg.value(metadata i64 %32, metadata !150, metadata !DIExpression()), !dbg !156
  %33 = icmp eq i64 %32, %1, !dbg !157
  br i1 %33, label %6, label %8, !dbg !158, !llvm.loop !177
}

; Function Attrs: mustprogress noinline nounwind uwtable
define dso_local noundef ptr addrspace(1) @_Z7stripesPU3AS14NodeS1_l(ptr addrspace(1) noundef %0, ptr addrspace(1) noundef %1, i64 noundef %2) local_unnamed_addr #0 !dbg !179 {
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %0, metadata !183, metadata !DIExpression()), !dbg !193
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %1, metadata !184, metadata !DIExpression()), !dbg !193
  tail call void @llvm.dbg.value(metadata i64 %2, metadata !185, metadata !DIExpression()), !dbg !193
  %4 = tail call ptr addrspace(1) @gc_alloc(i32 noundef 64, i32 noundef 0) #5, !dbg !194
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %4, metadata !186, metadata !DIExpression()), !dbg !193
  tail call void @llvm.dbg.value(metadata i64 0, metadata !187, metadata !DIExpression()), !dbg !195
  %5 = icmp sgt i64 %2, 0
  tail call void @llvm.dbg.value(metadata i64 0, metadata !187, metadata !DIExpression()), !dbg !195
  tail call void @llvm.dbg.value(metadata i64 0, metadata !187, metadata !DIExpression()), !dbg !195
  tail call void @llvm.dbg.value(metadata i64 0, metadata !189, metadata !DIExpression()), !dbg !196
  br i1 %5, label %6, label %12, !dbg !197

6:                                                ; preds = %3
  %7 = add nsw i64 %2, -1, !dbg !197
  %8 = and i64 %2, 1, !dbg !197
  %9 = icmp eq i64 %7, 0, !dbg !197
  br i1 %9, label %15, label %10, !dbg !197

10:                                               ; preds = %6
  %11 = and i64 %2, 9223372036854775806, !dbg !197
  br label %55, !dbg !197

12:                                               ; preds = %3
  tail call void @gc_poll() #5, !dbg !198
  tail call void @llvm.dbg.value(metadata i64 1, metadata !187, metadata !DIExpression()), !dbg !195
  tail call void @llvm.dbg.value(metadata i64 0, metadata !189, metadata !DIExpression()), !dbg !196
  br label %54, !dbg !197

13:                                               ; preds = %55
  %14 = shl nuw nsw i64 %67, 1, !dbg !199
  br label %15, !dbg !197

15:                                               ; preds = %13, %6
  %16 = phi i64 [ 0, %6 ], [ %14, %13 ]
  %17 = icmp eq i64 %8, 0, !dbg !197
  br i1 %17, label %22, label %18, !dbg !197

18:                                               ; preds = %15
  tail call void @llvm.dbg.value(metadata i64 %16, metadata !189, metadata !DIExpression()), !dbg !196
  %19 = getelementptr inbounds %struct.Array, ptr addrspace(1) %4, i64 0, i32 1, i64 %16, !dbg !201
  store ptr addrspace(1) %0, ptr addrspace(1) %19, align 8, !dbg !202, !tbaa !137
  %20 = or disjoint i64 %16, 1, !dbg !203
  %21 = getelementptr inbounds %struct.Array, ptr addrspace(1) %4, i64 0, i32 1, i64 %20, !dbg !204
  store ptr addrspace(1) %1, ptr addrspace(1) %21, align 8, !dbg !205, !tbaa !137
  tail call void @llvm.dbg.value(metadata i64 %16, metadata !189, metadata !DIExpression(DW_OP_plus_uconst, 1, DW_OP_stack_value)), !dbg !196
  br label %22, !dbg !198

22:                                               ; preds = %15, %18
  tail call void @gc_poll() #5, !dbg !198
  tail call void @llvm.dbg.value(metadata i64 1, metadata !187, metadata !DIExpression()), !dbg !195
  tail call void @llvm.dbg.value(metadata i64 0, metadata !189, metadata !DIExpression()), !dbg !196
  br i1 %5, label %23, label %54, !dbg !197

23:                                               ; preds = %22
  %24 = and i64 %2, 1, !dbg !197
  %25 = icmp eq i64 %7, 0, !dbg !197
  br i1 %25, label %47, label %26, !dbg !197

26:                                               ; preds = %23
  %27 = and i64 %2, 9223372036854775806, !dbg !197
  br label %28, !dbg !197

28:                                               ; preds = %28, %26
  %29 = phi i64 [ 0, %26 ], [ %41, %28 ]
  %30 = phi i64 [ 0, %26 ], [ %42, %28 ]
  tail call void @llvm.dbg.value(metadata i64 %29, metadata !189, metadata !DIExpression()), !dbg !196
  %31 = shl nuw nsw i64 %29, 1, !dbg !199
  %32 = add nuw nsw i64 %31, 32, !dbg !206
  %33 = getelementptr inbounds %struct.Array, ptr addrspace(1) %4, i64 0, i32 1, i64 %32, !dbg !201
  store ptr addrspace(1) %0, ptr addrspace(1) %33, align 8, !dbg !202, !tbaa !137
  %34 = or disjoint i64 %32, 1, !dbg !203
  %35 = getelementptr inbounds %struct.Array, ptr addrspace(1) %4, i64 0, i32 1, i64 %34, !dbg !204
  store ptr addrspace(1) %1, ptr addrspace(1) %35, align 8, !dbg !205, !tbaa !137
  tail call void @llvm.dbg.value(metadata i64 %29, metadata !189, metadata !DIExpression(DW_OP_constu, 1, DW_OP_or, DW_OP_stack_value)), !dbg !196
  tail call void @llvm.dbg.value(metadata i64 %29, metadata !189, metadata !DIExpression(DW_OP_constu, 1, DW_OP_or, DW_OP_stack_value)), !dbg !196
  %36 = shl nuw i64 %29, 1, !dbg !199
  %37 = add i64 %36, 34, !dbg !206
  %38 = getelementptr inbounds %struct.Array, ptr addrspace(1) %4, i64 0, i32 1, i64 %37, !dbg !201
  store ptr addrspace(1) %0, ptr addrspace(1) %38, align 8, !dbg !202, !tbaa !137
  %39 = or disjoint i64 %37, 1, !dbg !203
  %40 = getelementptr inbounds %struct.Array, ptr addrspace(1) %4, i64 0, i32 1, i64 %39, !dbg !204
  store ptr addrspace(1) %1, ptr addrspace(1) %40, align 8, !dbg !205, !tbaa !137
  %41 = add nuw nsw i64 %29, 2, !dbg !207
  tail call void @llvm.dbg.value(metadata i64 %41, metadata !189, metadata !DIExpression()), !dbg !196
  %42 = add nuw i64 %30, 2, !dbg !197
  %43 = icmp eq i64 %42, %27, !dbg !197
  br i1 %43, label %44, label %28, !dbg !197, !llvm.loop !208

44:                                               ; preds = %28
  %45 = shl nuw nsw i64 %41, 1, !dbg !199
  %46 = add nuw nsw i64 %45, 32, !dbg !206
  br label %47, !dbg !197

47:                                               ; preds = %44, %23
  %48 = phi i64 [ 32, %23 ], [ %46, %44 ]
  %49 = icmp eq i64 %24, 0, !dbg !197
  br i1 %49, label %54, label %50, !dbg !197

50:                                               ; preds = %47
  tail call void @llvm.dbg.value(metadata i64 %48, metadata !189, metadata !DIExpression()), !dbg !196
  %51 = getelementptr inbounds %struct.Array, ptr addrspace(1) %4, i64 0, i32 1, i64 %48, !dbg !201
  store ptr addrspace(1) %0, ptr addrspace(1) %51, align 8, !dbg !202, !tbaa !137
  %52 = or disjoint i64 %48, 1, !dbg !203
  %53 = getelementptr inbounds %struct.Array, ptr addrspace(1) %4, i64 0, i32 1, i64 %52, !dbg !204
  store ptr addrspace(1) %1, ptr addrspace(1) %53, align 8, !dbg !205, !tbaa !137
  tail call void @llvm.dbg.value(metadata i64 %48, metadata !189, metadata !DIExpression(DW_OP_plus_uconst, 1, DW_OP_stack_value)), !dbg !196
  br label %54, !dbg !198

54:                                               ; preds = %50, %47, %12, %22
  tail call void @gc_poll() #5, !dbg !198
  tail call void @llvm.dbg.value(metadata i64 2, metadata !187, metadata !DIExpression()), !dbg !195
  ret ptr addrspace(1) %4, !dbg !210

55:                                               ; preds = %55, %10
  %56 = phi i64 [ 0, %10 ], [ %67, %55 ]
  %57 = phi i64 [ 0, %10 ], [ %68, %55 ]
  tail call void @llvm.dbg.value(metadata i64 %56, metadata !189, metadata !DIExpression()), !dbg !196
  %58 = shl nuw nsw i64 %56, 1, !dbg !199
  %59 = getelementptr inbounds %struct.Array, ptr addrspace(1) %4, i64 0, i32 1, i64 %58, !dbg !201
  store ptr addrspace(1) %0, ptr addrspace(1) %59, align 8, !dbg !202, !tbaa !137
  %60 = or disjoint i64 %58, 1, !dbg !203
  %61 = getelementptr inbounds %struct.Array, ptr addrspace(1) %4, i64 0, i32 1, i64 %60, !dbg !204
  store ptr addrspace(1) %1, ptr addrspace(1) %61, align 8, !dbg !205, !tbaa !137
  tail call void @llvm.dbg.value(metadata i64 %56, metadata !189, metadata !DIExpression(DW_OP_constu, 1, DW_OP_or, DW_OP_stack_value)), !dbg !196
  tail call void @llvm.dbg.value(metadata i64 %56, metadata !189, metadata !DIExpression(DW_OP_constu, 1, DW_OP_or, DW_OP_stack_value)), !dbg !196
  %62 = shl nuw i64 %56, 1, !dbg !199
  %63 = or disjoint i64 %62, 2, !dbg !199
  %64 = getelementptr inbounds %struct.Array, ptr addrspace(1) %4, i64 0, i32 1, i64 %63, !dbg !201
  store ptr addrspace(1) %0, ptr addrspace(1) %64, align 8, !dbg !202, !tbaa !137
  %65 = or disjoint i64 %62, 3, !dbg !203
  %66 = getelementptr inbounds %struct.Array, ptr addrspace(1) %4, i64 0, i32 1, i64 %65, !dbg !204
  store ptr addrspace(1) %1, ptr addrspace(1) %66, align 8, !dbg !205, !tbaa !137
  %67 = add nuw nsw i64 %56, 2, !dbg !207
  tail call void @llvm.dbg.value(metadata i64 %67, metadata !189, metadata !DIExpression()), !dbg !196
  %68 = add nuw i64 %57, 2, !dbg !197
  %69 = icmp eq i64 %68, %11, !dbg !197
  br i1 %69, label %13, label %55, !dbg !197, !llvm.loop !208
}

declare !dbg !211 dso_local ptr addrspace(1) @gc_alloc(i32 noundef, i32 noundef) local_unnamed_addr #1

; Function Attrs: mustprogress noinline nounwind uwtable
define dso_local void @_Z6rotatePU3AS15ArrayIPU3AS14NodeEl(ptr addrspace(1) nocapture noundef %0, i64 noundef %1) local_unnamed_addr #0 !dbg !216 {
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %0, metadata !220, metadata !DIExpression()), !dbg !230
  tail call void @llvm.dbg.value(metadata i64 %1, metadata !221, metadata !DIExpression()), !dbg !230
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) poison, metadata !222, metadata !DIExpression()), !dbg !230
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) poison, metadata !223, metadata !DIExpression()), !dbg !230
  tail call void @llvm.dbg.value(metadata i64 1, metadata !224, metadata !DIExpression()), !dbg !231
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) poison, metadata !222, metadata !DIExpression()), !dbg !230
  %3 = icmp sgt i64 %1, 1, !dbg !232
  br i1 %3, label %4, label %7, !dbg !233

4:                                                ; preds = %2
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) undef, metadata !223, metadata !DIExpression()), !dbg !230
  %5 = getelementptr inbounds %struct.Array, ptr addrspace(1) %0, i64 0, i32 1, !dbg !234
  %6 = load <2 x ptr addrspace(1)>, ptr addrspace(1) %5, align 8, !dbg !235, !tbaa !137
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) undef, metadata !222, metadata !DIExpression()), !dbg !230
  br label %8, !dbg !233

7:                                                ; preds = %8, %2
  ret void, !dbg !236

8:                                                ; preds = %4, %8
  %9 = phi i64 [ %15, %8 ], [ 1, %4 ]
  %10 = phi <2 x ptr addrspace(1)> [ %13, %8 ], [ %6, %4 ]
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) undef, metadata !222, metadata !DIExpression()), !dbg !230
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) undef, metadata !223, metadata !DIExpression()), !dbg !230
  tail call void @llvm.dbg.value(metadata i64 %9, metadata !224, metadata !DIExpression()), !dbg !231
  %11 = shl nuw nsw i64 %9, 1, !dbg !237
  %12 = getelementptr inbounds %struct.Array, ptr addrspace(1) %0, i64 0, i32 1, i64 %11, !dbg !238
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) undef, metadata !226, metadata !DIExpression()), !dbg !239
  %13 = load <2 x ptr addrspace(1)>, ptr addrspace(1) %12, align 8, !dbg !238, !tbaa !137
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) undef, metadata !229, metadata !DIExpression()), !dbg !239
  tail call void @gc_poll() #5, !dbg !240
  %14 = shufflevector <2 x ptr addrspace(1)> %10, <2 x ptr addrspace(1)> poison, <2 x i32> <i32 1, i32 0>, !dbg !241
  store <2 x ptr addrspace(1)> %14, ptr addrspace(1) %12, align 8, !dbg !241, !tbaa !137
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) undef, metadata !222, metadata !DIExpression()), !dbg !230
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) undef, metadata !223, metadata !DIExpression()), !dbg !230
  %15 = add nuw nsw i64 %9, 1, !dbg !242
  tail call void @llvm.dbg.value(metadata i64 %15, metadata !224, metadata !DIExpression()), !dbg !231
  %16 = icmp eq i64 %15, %1, !dbg !232
  br i1 %16, label %7, label %8, !dbg !233, !llvm.loop !243
}

; Function Attrs: mustprogress noinline nounwind uwtable
define dso_local noundef i64 @_Z5mergePU3AS15ArrayIlES2_l(ptr addrspace(1) noundef readonly %0, ptr addrspace(1) noundef readonly %1, i64 noundef %2) local_unnamed_addr #0 !dbg !245 {
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %0, metadata !249, metadata !DIExpression()), !dbg !264
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %1, metadata !250, metadata !DIExpression()), !dbg !264
  tail call void @llvm.dbg.value(metadata i64 %2, metadata !251, metadata !DIExpression()), !dbg !264
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %0, metadata !252, metadata !DIExpression(DW_OP_plus_uconst, 8, DW_OP_stack_value)), !dbg !264
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %1, metadata !254, metadata !DIExpression(DW_OP_plus_uconst, 8, DW_OP_stack_value)), !dbg !264
  tail call void @llvm.dbg.value(metadata !DIArgList(ptr addrspace(1) %0, i64 %2), metadata !255, metadata !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_constu, 3, DW_OP_shl, DW_OP_constu, 1, DW_OP_mul, DW_OP_plus, DW_OP_plus_uconst, 8, DW_OP_stack_value)), !dbg !264
  tail call void @llvm.dbg.value(metadata !DIArgList(ptr addrspace(1) %1, i64 %2), metadata !256, metadata !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_constu, 3, DW_OP_shl, DW_OP_constu, 1, DW_OP_mul, DW_OP_plus, DW_OP_plus_uconst, 8, DW_OP_stack_value)), !dbg !264
  tail call void @llvm.dbg.value(metadata i64 0, metadata !257, metadata !DIExpression()), !dbg !264
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %0, metadata !252, metadata !DIExpression(DW_OP_plus_uconst, 8, DW_OP_stack_value)), !dbg !264
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %1, metadata !254, metadata !DIExpression(DW_OP_plus_uconst, 8, DW_OP_stack_value)), !dbg !264
  tail call void @llvm.dbg.value(metadata !DIArgList(ptr addrspace(1) %0, i64 %2), metadata !255, metadata !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_constu, 3, DW_OP_shl, DW_OP_constu, 1, DW_OP_mul, DW_OP_plus, DW_OP_plus_uconst, 8, DW_OP_stack_value)), !dbg !264
  %4 = icmp eq i64 %2, 0, !dbg !265
  br i1 %4, label %35, label %5, !dbg !266

5:                                                ; preds = %3
  %6 = shl nsw i64 %2, 3, !dbg !267
  tail call void @llvm.dbg.value(metadata !DIArgList(ptr addrspace(1) %1, i64 %6), metadata !256, metadata !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_constu, 1, DW_OP_mul, DW_OP_plus, DW_OP_plus_uconst, 8, DW_OP_stack_value)), !dbg !264
  tail call void @llvm.dbg.value(metadata !DIArgList(ptr addrspace(1) %0, i64 %6), metadata !255, metadata !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_constu, 1, DW_OP_mul, DW_OP_plus, DW_OP_plus_uconst, 8, DW_OP_stack_value)), !dbg !264
  %7 = getelementptr i8, ptr addrspace(1) %1, i64 %6, !dbg !268
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %7, metadata !256, metadata !DIExpression(DW_OP_plus_uconst, 8, DW_OP_stack_value)), !dbg !264
  %8 = getelementptr i8, ptr addrspace(1) %7, i64 8, !dbg !268
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %8, metadata !256, metadata !DIExpression()), !dbg !264
  %9 = getelementptr i8, ptr addrspace(1) %0, i64 %6, !dbg !269
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %9, metadata !255, metadata !DIExpression(DW_OP_plus_uconst, 8, DW_OP_stack_value)), !dbg !264
  %10 = getelementptr i8, ptr addrspace(1) %9, i64 8, !dbg !269
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %10, metadata !255, metadata !DIExpression()), !dbg !264
  %11 = getelementptr inbounds i8, ptr addrspace(1) %1, i64 8, !dbg !267
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %11, metadata !254, metadata !DIExpression()), !dbg !264
  %12 = getelementptr inbounds i8, ptr addrspace(1) %0, i64 8, !dbg !270
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %12, metadata !252, metadata !DIExpression()), !dbg !264
  br label %13, !dbg !266

13:                                               ; preds = %5, %23
  %14 = phi ptr addrspace(1) [ %29, %23 ], [ %12, %5 ]
  %15 = phi ptr addrspace(1) [ %26, %23 ], [ %11, %5 ]
  %16 = phi i64 [ %31, %23 ], [ 0, %5 ]
  %17 = phi ptr addrspace(1) [ %25, %23 ], [ %8, %5 ]
  %18 = phi ptr addrspace(1) [ %24, %23 ], [ %10, %5 ]
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %14, metadata !252, metadata !DIExpression()), !dbg !264
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %15, metadata !254, metadata !DIExpression()), !dbg !264
  tail call void @llvm.dbg.value(metadata i64 %16, metadata !257, metadata !DIExpression()), !dbg !264
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %17, metadata !256, metadata !DIExpression()), !dbg !264
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %18, metadata !255, metadata !DIExpression()), !dbg !264
  %19 = load i64, ptr addrspace(1) %15, align 8, !dbg !271, !tbaa !272
  %20 = load i64, ptr addrspace(1) %14, align 8, !dbg !273, !tbaa !272
  %21 = icmp slt i64 %19, %20, !dbg !274
  br i1 %21, label %22, label %23, !dbg !275

22:                                               ; preds = %13
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %14, metadata !259, metadata !DIExpression()), !dbg !276
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %18, metadata !263, metadata !DIExpression()), !dbg !276
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %15, metadata !252, metadata !DIExpression()), !dbg !264
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %17, metadata !255, metadata !DIExpression()), !dbg !264
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %14, metadata !254, metadata !DIExpression()), !dbg !264
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %18, metadata !256, metadata !DIExpression()), !dbg !264
  br label %23, !dbg !277

23:                                               ; preds = %22, %13
  %24 = phi ptr addrspace(1) [ %17, %22 ], [ %18, %13 ], !dbg !264
  %25 = phi ptr addrspace(1) [ %18, %22 ], [ %17, %13 ], !dbg !264
  %26 = phi ptr addrspace(1) [ %14, %22 ], [ %15, %13 ], !dbg !264
  %27 = phi ptr addrspace(1) [ %15, %22 ], [ %14, %13 ], !dbg !264
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %27, metadata !252, metadata !DIExpression()), !dbg !264
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %26, metadata !254, metadata !DIExpression()), !dbg !264
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %25, metadata !256, metadata !DIExpression()), !dbg !264
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %24, metadata !255, metadata !DIExpression()), !dbg !264
  tail call void @gc_poll() #5, !dbg !278
  %28 = mul i64 %16, 31, !dbg !279
  %29 = getelementptr inbounds i64, ptr addrspace(1) %27, i64 1, !dbg !280
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %29, metadata !252, metadata !DIExpression()), !dbg !264
  %30 = load i64, ptr addrspace(1) %27, align 8, !dbg !281, !tbaa !272
  %31 = add i64 %30, %28, !dbg !282
  tail call void @llvm.dbg.value(metadata i64 %31, metadata !257, metadata !DIExpression()), !dbg !264
  %32 = icmp ne ptr addrspace(1) %29, %24, !dbg !268
  %33 = icmp ne ptr addrspace(1) %26, %25, !dbg !265
  %34 = select i1 %32, i1 %33, i1 false, !dbg !265
  br i1 %34, label %13, label %35, !dbg !266, !llvm.loop !283

35:                                               ; preds = %23, %3
  %36 = phi i64 [ 0, %3 ], [ %31, %23 ], !dbg !264
  ret i64 %36, !dbg !285
}

; Function Attrs: mustprogress nounwind uwtable
define dso_local void @program() local_unnamed_addr #2 !dbg !286 {
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) null, metadata !288, metadata !DIExpression()), !dbg !296
  tail call void @llvm.dbg.value(metadata i64 1, metadata !289, metadata !DIExpression()), !dbg !297
  br label %6, !dbg !298

1:                                                ; preds = %6
  %2 = tail call noundef i64 @_Z12sum_of_foundPU3AS14Nodel(ptr addrspace(1) noundef %13, i64 noundef 101), !dbg !299
  tail call void @print(i64 noundef %2) #5, !dbg !300
  call void @llvm.dbg.value(metadata i64 -7, metadata !88, metadata !DIExpression()), !dbg !301
  %3 = tail call noundef ptr addrspace(1) @gc_alloc(i32 noundef 2, i32 noundef 1) #5, !dbg !303
  call void @llvm.dbg.value(metadata ptr addrspace(1) %3, metadata !93, metadata !DIExpression()), !dbg !301
  %4 = getelementptr inbounds %struct.Node, ptr addrspace(1) %3, i64 0, i32 3, !dbg !304
  store i64 -7, ptr addrspace(1) %4, align 8, !dbg !305, !tbaa !57
  %5 = tail call noundef ptr addrspace(1) @_Z7stripesPU3AS14NodeS1_l(ptr addrspace(1) noundef %13, ptr addrspace(1) noundef %3, i64 noundef 16), !dbg !306
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %5, metadata !291, metadata !DIExpression()), !dbg !296
  tail call void @_Z6rotatePU3AS15ArrayIPU3AS14NodeEl(ptr addrspace(1) noundef %5, i64 noundef 29), !dbg !307
  tail call void @llvm.dbg.value(metadata i64 0, metadata !292, metadata !DIExpression()), !dbg !296
  tail call void @llvm.dbg.value(metadata i64 0, metadata !293, metadata !DIExpression()), !dbg !308
  br label %52, !dbg !309

6:                                                ; preds = %0, %6
  %7 = phi ptr addrspace(1) [ null, %0 ], [ %13, %6 ]
  %8 = phi i64 [ 1, %0 ], [ %14, %6 ]
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %7, metadata !288, metadata !DIExpression()), !dbg !296
  tail call void @llvm.dbg.value(metadata i64 %8, metadata !289, metadata !DIExpression()), !dbg !297
  %9 = trunc i64 %8 to i16, !dbg !310
  %10 = mul nuw nsw i16 %9, 37, !dbg !310
  %11 = urem i16 %10, 101, !dbg !310
  %12 = zext nneg i16 %11 to i64, !dbg !310
  %13 = tail call noundef ptr addrspace(1) @_Z6insertPU3AS14Nodel(ptr addrspace(1) noundef %7, i64 noundef %12), !dbg !312
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %13, metadata !288, metadata !DIExpression()), !dbg !296
  %14 = add nuw nsw i64 %8, 1, !dbg !313
  tail call void @llvm.dbg.value(metadata i64 %14, metadata !289, metadata !DIExpression()), !dbg !297
  %15 = icmp eq i64 %14, 61, !dbg !314
  br i1 %15, label %1, label %6, !dbg !298, !llvm.loop !315

16:                                               ; preds = %52
  tail call void @print(i64 noundef %60) #5, !dbg !317
  call void @llvm.dbg.value(metadata i64 3, metadata !318, metadata !DIExpression()), !dbg !326
  %17 = tail call ptr addrspace(1) @gc_alloc(i32 noundef 0, i32 noundef 64) #5, !dbg !328
  call void @llvm.dbg.value(metadata ptr addrspace(1) %17, metadata !323, metadata !DIExpression()), !dbg !326
  call void @llvm.dbg.value(metadata i64 0, metadata !324, metadata !DIExpression()), !dbg !329
  br label %18, !dbg !330

18:                                               ; preds = %18, %16
  %19 = phi i64 [ 0, %16 ], [ %31, %18 ]
  call void @llvm.dbg.value(metadata i64 %19, metadata !324, metadata !DIExpression()), !dbg !329
  %20 = mul nuw nsw i64 %19, 3, !dbg !331
  %21 = getelementptr inbounds %struct.Array.0, ptr addrspace(1) %17, i64 0, i32 1, i64 %19, !dbg !333
  store i64 %20, ptr addrspace(1) %21, align 8, !dbg !334, !tbaa !272
  %22 = or disjoint i64 %19, 1, !dbg !335
  call void @llvm.dbg.value(metadata i64 %22, metadata !324, metadata !DIExpression()), !dbg !329
  call void @llvm.dbg.value(metadata i64 %22, metadata !324, metadata !DIExpression()), !dbg !329
  %23 = mul nuw nsw i64 %22, 3, !dbg !331
  %24 = getelementptr inbounds %struct.Array.0, ptr addrspace(1) %17, i64 0, i32 1, i64 %22, !dbg !333
  store i64 %23, ptr addrspace(1) %24, align 8, !dbg !334, !tbaa !272
  %25 = or disjoint i64 %19, 2, !dbg !335
  call void @llvm.dbg.value(metadata i64 %25, metadata !324, metadata !DIExpression()), !dbg !329
  call void @llvm.dbg.value(metadata i64 %25, metadata !324, metadata !DIExpression()), !dbg !329
  %26 = mul nuw nsw i64 %25, 3, !dbg !331
  %27 = getelementptr inbounds %struct.Array.0, ptr addrspace(1) %17, i64 0, i32 1, i64 %25, !dbg !333
  store i64 %26, ptr addrspace(1) %27, align 8, !dbg !334, !tbaa !272
  %28 = or disjoint i64 %19, 3, !dbg !335
  call void @llvm.dbg.value(metadata i64 %28, metadata !324, metadata !DIExpression()), !dbg !329
  call void @llvm.dbg.value(metadata i64 %28, metadata !324, metadata !DIExpression()), !dbg !329
  %29 = mul nuw nsw i64 %28, 3, !dbg !331
  %30 = getelementptr inbounds %struct.Array.0, ptr addrspace(1) %17, i64 0, i32 1, i64 %28, !dbg !333
  store i64 %29, ptr addrspace(1) %30, align 8, !dbg !334, !tbaa !272
  %31 = add nuw nsw i64 %19, 4, !dbg !335
  call void @llvm.dbg.value(metadata i64 %31, metadata !324, metadata !DIExpression()), !dbg !329
  %32 = icmp eq i64 %31, 64, !dbg !336
  br i1 %32, label %33, label %18, !dbg !330, !llvm.loop !337

33:                                               ; preds = %18
  tail call void @llvm.dbg.value(metadata ptr addrspace(1) %17, metadata !295, metadata !DIExpression()), !dbg !296
  call void @llvm.dbg.value(metadata i64 5, metadata !318, metadata !DIExpression()), !dbg !339
  %34 = tail call ptr addrspace(1) @gc_alloc(i32 noundef 0, i32 noundef 64) #5, !dbg !341
  call void @llvm.dbg.value(metadata ptr addrspace(1) %34, metadata !323, metadata !DIExpression()), !dbg !339
  call void @llvm.dbg.value(metadata i64 0, metadata !324, metadata !DIExpression()), !dbg !342
  br label %35, !dbg !343

35:                                               ; preds = %35, %33
  %36 = phi i64 [ 0, %33 ], [ %48, %35 ]
  call void @llvm.dbg.value(metadata i64 %36, metadata !324, metadata !DIExpression()), !dbg !342
  %37 = mul nuw nsw i64 %36, 5, !dbg !344
  %38 = getelementptr inbounds %struct.Array.0, ptr addrspace(1) %34, i64 0, i32 1, i64 %36, !dbg !345
  store i64 %37, ptr addrspace(1) %38, align 8, !dbg !346, !tbaa !272
  %39 = or disjoint i64 %36, 1, !dbg !347
  call void @llvm.dbg.value(metadata i64 %39, metadata !324, metadata !DIExpression()), !dbg !342
  call void @llvm.dbg.value(metadata i64 %39, metadata !324, metadata !DIExpression()), !dbg !342
  %40 = mul nuw nsw i64 %39, 5, !dbg !344
  %41 = getelementptr inbounds %struct.Array.0, ptr addrspace(1) %34, i64 0, i32 1, i64 %39, !dbg !345
  store i64 %40, ptr addrspace(1) %41, align 8, !dbg !346, !tbaa !272
  %42 = or disjoint i64 %36, 2, !dbg !347
  call void @llvm.dbg.value(metadata i64 %42, metadata !324, metadata !DIExpression()), !dbg !342
  call void @llvm.dbg.value(metadata i64 %42, metadata !324, metadata !DIExpression()), !dbg !342
  %43 = mul nuw nsw i64 %42, 5, !dbg !344
  %44 = getelementptr inbounds %struct.Array.0, ptr addrspace(1) %34, i64 0, i32 1, i64 %42, !dbg !345
  store i64 %43, ptr addrspace(1) %44, align 8, !dbg !346, !tbaa !272
  %45 = or disjoint i64 %36, 3, !dbg !347
  call void @llvm.dbg.value(metadata i64 %45, metadata !324, metadata !DIExpression()), !dbg !342
  call void @llvm.dbg.value(metadata i64 %45, metadata !324, metadata !DIExpression()), !dbg !342
  %46 = mul nuw nsw i64 %45, 5, !dbg !344
  %47 = getelementptr inbounds %struct.Array.0, ptr addrspace(1) %34, i64 0, i32 1, i64 %45, !dbg !345
  store i64 %46, ptr addrspace(1) %47, align 8, !dbg !346, !tbaa !272
  %48 = add nuw nsw i64 %36, 4, !dbg !347
  call void @llvm.dbg.value(metadata i64 %48, metadata !324, metadata !DIExpression()), !dbg !342
  %49 = icmp eq i64 %48, 64, !dbg !348
  br i1 %49, label %50, label %35, !dbg !343, !llvm.loop !349

50:                                               ; preds = %35
  %51 = tail call noundef i64 @_Z5mergePU3AS15ArrayIlES2_l(ptr addrspace(1) noundef %17, ptr addrspace(1) noundef %34, i64 noundef 64), !dbg !351
  tail call void @print(i64 noundef %51) #5, !dbg !352
  ret void, !dbg !353

52:                                               ; preds = %1, %52
  %53 = phi i64 [ 0, %1 ], [ %61, %52 ]
  %54 = phi i64 [ 0, %1 ], [ %60, %52 ]
  tail call void @llvm.dbg.value(metadata i64 %53, metadata !293, metadata !DIExpression()), !dbg !308
  tail call void @llvm.dbg.value(metadata i64 %54, metadata !292, metadata !DIExpression()), !dbg !296
  %55 = getelementptr inbounds %struct.Array, ptr addrspace(1) %5, i64 0, i32 1, i64 %53, !dbg !354
  %56 = load ptr addrspace(1), ptr addrspace(1) %55, align 8, !dbg !354, !tbaa !137
  %57 = getelementptr inbounds %struct.Node, ptr addrspace(1) %56, i64 0, i32 3, !dbg !356
  %58 = load i64, ptr addrspace(1) %57, align 8, !dbg !356, !tbaa !57
  %59 = mul nsw i64 %58, %53, !dbg !357
  %60 = add nsw i64 %59, %54, !dbg !358
  tail call void @llvm.dbg.value(metadata i64 %60, metadata !292, metadata !DIExpression()), !dbg !296
  %61 = add nuw nsw i64 %53, 1, !dbg !359
  tail call void @llvm.dbg.value(metadata i64 %61, metadata !293, metadata !DIExpression()), !dbg !308
  tail call void @gc_poll() #5, !dbg !360
  %62 = icmp eq i64 %61, 64, !dbg !361
  br i1 %62, label %16, label %52, !dbg !309, !llvm.loop !362
}

declare !dbg !364 dso_local void @print(i64 noundef) local_unnamed_addr #1

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare void @llvm.dbg.assign(metadata, metadata, metadata, metadata, metadata, metadata) #3

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare void @llvm.dbg.value(metadata, metadata, metadata) #4

attributes #0 = { mustprogress noinline nounwind uwtable "frame-pointer"="all" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #2 = { mustprogress nounwind uwtable "frame-pointer"="all" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #3 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #4 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #5 = { nounwind }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!31, !32, !33, !34, !35, !36}

!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, retainedTypes: !2, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "containers.cpp", directory: ".", checksumkind: CSK_MD5, checksum: "98b88b0fc1862c43f16ba5d79fb1528d")
!2 = !{!3, !11, !22}
!3 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !4, size: 64)
!4 = !DIDerivedType(tag: DW_TAG_typedef, name: "Nodes", file: !1, line: 30, baseType: !5)
!5 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Array<__attribute__((address_space(1))) Node *>", file: !1, line: 26, size: 4160, flags: DIFlagTypePassByValue, elements: !6, templateParams: !20, identifier: "_ZTS5ArrayIPU3AS14NodeE")
!6 = !{!7, !9}
!7 = !DIDerivedType(tag: DW_TAG_member, name: "header", scope: !5, file: !1, line: 27, baseType: !8, size: 64)
!8 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!9 = !DIDerivedType(tag: DW_TAG_member, name: "items", scope: !5, file: !1, line: 28, baseType: !10, size: 4096, offset: 64)
!10 = !DICompositeType(tag: DW_TAG_array_type, baseType: !11, size: 4096, elements: !18)
!11 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !12, size: 64)
!12 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Node", file: !1, line: 20, size: 256, flags: DIFlagTypePassByValue, elements: !13, identifier: "_ZTS4Node")
!13 = !{!14, !15, !16, !17}
!14 = !DIDerivedType(tag: DW_TAG_member, name: "header", scope: !12, file: !1, line: 21, baseType: !8, size: 64)
!15 = !DIDerivedType(tag: DW_TAG_member, name: "left", scope: !12, file: !1, line: 22, baseType: !11, size: 64, offset: 64)
!16 = !DIDerivedType(tag: DW_TAG_member, name: "right", scope: !12, file: !1, line: 22, baseType: !11, size: 64, offset: 128)
!17 = !DIDerivedType(tag: DW_TAG_member, name: "key", scope: !12, file: !1, line: 23, baseType: !8, size: 64, offset: 192)
!18 = !{!19}
!19 = !DISubrange(count: 64)
!20 = !{!21}
!21 = !DITemplateTypeParameter(name: "T", type: !11)
!22 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !23, size: 64)
!23 = !DIDerivedType(tag: DW_TAG_typedef, name: "Numbers", file: !1, line: 31, baseType: !24)
!24 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Array<long>", file: !1, line: 26, size: 4160, flags: DIFlagTypePassByValue, elements: !25, templateParams: !29, identifier: "_ZTS5ArrayIlE")
!25 = !{!26, !27}
!26 = !DIDerivedType(tag: DW_TAG_member, name: "header", scope: !24, file: !1, line: 27, baseType: !8, size: 64)
!27 = !DIDerivedType(tag: DW_TAG_member, name: "items", scope: !24, file: !1, line: 28, baseType: !28, size: 4096, offset: 64)
!28 = !DICompositeType(tag: DW_TAG_array_type, baseType: !8, size: 4096, elements: !18)
!29 = !{!30}
!30 = !DITemplateTypeParameter(name: "T", type: !8)
!31 = !{i32 7, !"Dwarf Version", i32 5}
!32 = !{i32 2, !"Debug Info Version", i32 3}
!33 = !{i32 1, !"wchar_size", i32 4}
!34 = !{i32 7, !"uwtable", i32 2}
!35 = !{i32 7, !"frame-pointer", i32 2}
!36 = !{i32 7, !"debug-info-assignment-tracking", i1 true}
!37 = distinct !DISubprogram(name: "split", linkageName: "_Z5splitPU3AS14Nodel", scope: !1, file: !1, line: 49, type: !38, scopeLine: 50, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !44)
!38 = !DISubroutineType(types: !39)
!39 = !{!40, !11, !8}
!40 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Halves", file: !1, line: 38, size: 128, flags: DIFlagTypePassByValue, elements: !41, identifier: "_ZTS6Halves")
!41 = !{!42, !43}
!42 = !DIDerivedType(tag: DW_TAG_member, name: "below", scope: !40, file: !1, line: 39, baseType: !11, size: 64)
!43 = !DIDerivedType(tag: DW_TAG_member, name: "above", scope: !40, file: !1, line: 39, baseType: !11, size: 64, offset: 64)
!44 = !{!45, !46, !47, !50}
!45 = !DILocalVariable(name: "tree", arg: 1, scope: !37, file: !1, line: 49, type: !11)
!46 = !DILocalVariable(name: "key", arg: 2, scope: !37, file: !1, line: 49, type: !8)
!47 = !DILocalVariable(name: "rest", scope: !48, file: !1, line: 55, type: !40)
!48 = distinct !DILexicalBlock(scope: !49, file: !1, line: 54, column: 26)
!49 = distinct !DILexicalBlock(scope: !37, file: !1, line: 54, column: 9)
!50 = !DILocalVariable(name: "rest", scope: !37, file: !1, line: 59, type: !40)
!51 = !DILocation(line: 0, scope: !37)
!52 = !DILocation(line: 51, column: 10, scope: !53)
!53 = distinct !DILexicalBlock(scope: !37, file: !1, line: 51, column: 9)
!54 = !DILocation(line: 51, column: 9, scope: !37)
!55 = !DILocation(line: 53, column: 5, scope: !37)
!56 = !DILocation(line: 54, column: 15, scope: !49)
!57 = !{!58, !59, i64 24}
!58 = !{!"_ZTS4Node", !59, i64 0, !62, i64 8, !62, i64 16, !59, i64 24}
!59 = !{!"long", !60, i64 0}
!60 = !{!"omnipotent char", !61, i64 0}
!61 = !{!"Simple C++ TBAA"}
!62 = !{!"any pointer", !60, i64 0}
!63 = !DILocation(line: 54, column: 19, scope: !49)
!64 = !DILocation(line: 54, column: 9, scope: !37)
!65 = !DILocation(line: 55, column: 35, scope: !48)
!66 = !{!58, !62, i64 16}
!67 = !DILocation(line: 55, column: 23, scope: !48)
!68 = !DILocation(line: 0, scope: !48)
!69 = !DILocation(line: 56, column: 21, scope: !48)
!70 = !DILocation(line: 59, column: 31, scope: !37)
!71 = !{!58, !62, i64 8}
!72 = !DILocation(line: 59, column: 19, scope: !37)
!73 = !DILocation(line: 60, column: 16, scope: !37)
!74 = !DILocation(line: 62, column: 1, scope: !37)
!75 = !DISubprogram(name: "gc_poll", scope: !1, file: !1, line: 16, type: !76, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!76 = !DISubroutineType(types: !77)
!77 = !{null}
!78 = distinct !DISubprogram(name: "insert", linkageName: "_Z6insertPU3AS14Nodel", scope: !1, file: !1, line: 64, type: !79, scopeLine: 65, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !81)
!79 = !DISubroutineType(types: !80)
!80 = !{!11, !11, !8}
!81 = !{!82, !83, !84, !85}
!82 = !DILocalVariable(name: "tree", arg: 1, scope: !78, file: !1, line: 64, type: !11)
!83 = !DILocalVariable(name: "key", arg: 2, scope: !78, file: !1, line: 64, type: !8)
!84 = !DILocalVariable(name: "halves", scope: !78, file: !1, line: 66, type: !40)
!85 = !DILocalVariable(name: "root", scope: !78, file: !1, line: 67, type: !11)
!86 = !DILocation(line: 0, scope: !78)
!87 = !DILocation(line: 66, column: 21, scope: !78)
!88 = !DILocalVariable(name: "key", arg: 1, scope: !89, file: !1, line: 42, type: !8)
!89 = distinct !DISubprogram(name: "leaf", linkageName: "_ZL4leafl", scope: !1, file: !1, line: 42, type: !90, scopeLine: 43, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !92)
!90 = !DISubroutineType(types: !91)
!91 = !{!11, !8}
!92 = !{!88, !93}
!93 = !DILocalVariable(name: "node", scope: !89, file: !1, line: 44, type: !11)
!94 = !DILocation(line: 0, scope: !89, inlinedAt: !95)
!95 = distinct !DILocation(line: 67, column: 21, scope: !78)
!96 = !DILocation(line: 44, column: 28, scope: !89, inlinedAt: !95)
!97 = !DILocation(line: 45, column: 11, scope: !89, inlinedAt: !95)
!98 = !DILocation(line: 45, column: 15, scope: !89, inlinedAt: !95)
!99 = !DILocation(line: 68, column: 13, scope: !100)
!100 = distinct !DILexicalBlock(scope: !78, file: !1, line: 68, column: 9)
!101 = !DILocation(line: 68, column: 17, scope: !100)
!102 = !DILocation(line: 68, column: 9, scope: !78)
!103 = !DILocation(line: 69, column: 9, scope: !100)
!104 = !DILocation(line: 70, column: 11, scope: !78)
!105 = !DILocation(line: 70, column: 16, scope: !78)
!106 = !DILocation(line: 71, column: 11, scope: !78)
!107 = !DILocation(line: 71, column: 17, scope: !78)
!108 = !DILocation(line: 72, column: 5, scope: !78)
!109 = distinct !DISubprogram(name: "find", linkageName: "_Z4findPU3AS14Nodel", scope: !1, file: !1, line: 76, type: !110, scopeLine: 77, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !117)
!110 = !DISubroutineType(types: !111)
!111 = !{!112, !11, !8}
!112 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Found", file: !1, line: 34, size: 128, flags: DIFlagTypePassByValue, elements: !113, identifier: "_ZTS5Found")
!113 = !{!114, !115}
!114 = !DIDerivedType(tag: DW_TAG_member, name: "node", scope: !112, file: !1, line: 35, baseType: !11, size: 64)
!115 = !DIDerivedType(tag: DW_TAG_member, name: "exists", scope: !112, file: !1, line: 36, baseType: !116, size: 8, offset: 64)
!116 = !DIBasicType(name: "bool", size: 8, encoding: DW_ATE_boolean)
!117 = !{!118, !119, !120}
!118 = !DILocalVariable(name: "tree", arg: 1, scope: !109, file: !1, line: 76, type: !11)
!119 = !DILocalVariable(name: "key", arg: 2, scope: !109, file: !1, line: 76, type: !8)
!120 = !DILocalVariable(name: "found", scope: !109, file: !1, line: 78, type: !112)
!121 = distinct !DIAssignID()
!122 = !DILocation(line: 0, scope: !109)
!123 = !DILocation(line: 80, column: 12, scope: !124)
!124 = distinct !DILexicalBlock(scope: !125, file: !1, line: 80, column: 5)
!125 = distinct !DILexicalBlock(scope: !109, file: !1, line: 80, column: 5)
!126 = !DILocation(line: 80, column: 5, scope: !125)
!127 = !DILocation(line: 81, column: 19, scope: !128)
!128 = distinct !DILexicalBlock(scope: !129, file: !1, line: 81, column: 13)
!129 = distinct !DILexicalBlock(scope: !124, file: !1, line: 80, column: 86)
!130 = !DILocation(line: 81, column: 23, scope: !128)
!131 = distinct !DIAssignID()
!132 = !DILocation(line: 81, column: 13, scope: !129)
!133 = !DILocation(line: 83, column: 9, scope: !129)
!134 = !DILocation(line: 80, column: 54, scope: !124)
!135 = !DILocation(line: 80, column: 46, scope: !124)
!136 = !DILocation(line: 80, column: 42, scope: !124)
!137 = !{!62, !62, i64 0}
!138 = !DILocation(line: 80, column: 17, scope: !124)
!139 = distinct !{!139, !126, !140, !141}
!140 = !DILocation(line: 84, column: 5, scope: !125)
!141 = !{!"llvm.loop.mustprogress"}
!142 = !DILocation(line: 85, column: 5, scope: !109)
!143 = distinct !DISubprogram(name: "sum_of_found", linkageName: "_Z12sum_of_foundPU3AS14Nodel", scope: !1, file: !1, line: 88, type: !144, scopeLine: 89, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !146)
!144 = !DISubroutineType(types: !145)
!145 = !{!8, !11, !8}
!146 = !{!147, !148, !149, !150, !152}
!147 = !DILocalVariable(name: "tree", arg: 1, scope: !143, file: !1, line: 88, type: !11)
!148 = !DILocalVariable(name: "limit", arg: 2, scope: !143, file: !1, line: 88, type: !8)
!149 = !DILocalVariable(name: "sum", scope: !143, file: !1, line: 90, type: !8)
!150 = !DILocalVariable(name: "key", scope: !151, file: !1, line: 91, type: !8)
!151 = distinct !DILexicalBlock(scope: !143, file: !1, line: 91, column: 5)
!152 = !DILocalVariable(name: "found", scope: !153, file: !1, line: 92, type: !112)
!153 = distinct !DILexicalBlock(scope: !154, file: !1, line: 91, column: 44)
!154 = distinct !DILexicalBlock(scope: !151, file: !1, line: 91, column: 5)
!155 = !DILocation(line: 0, scope: !143)
!156 = !DILocation(line: 0, scope: !151)
!157 = !DILocation(line: 91, column: 28, scope: !154)
!158 = !DILocation(line: 91, column: 5, scope: !151)
!159 = !DILocation(line: 97, column: 5, scope: !143)
!160 = !DILocation(line: 92, column: 27, scope: !153)
!161 = !DILocation(line: 92, column: 23, scope: !153)
!162 = !DILocation(line: 92, column: 33, scope: !153)
!163 = !DILocation(line: 0, scope: !153)
!164 = !DILocation(line: 92, column: 62, scope: !153)
!165 = !DILocation(line: 92, column: 72, scope: !153)
!166 = !DILocation(line: 92, column: 51, scope: !153)
!167 = !DILocation(line: 92, scope: !153)
!168 = !DILocation(line: 93, column: 9, scope: !153)
!169 = !DILocation(line: 94, column: 19, scope: !170)
!170 = distinct !DILexicalBlock(scope: !153, file: !1, line: 94, column: 13)
!171 = !DILocation(line: 94, column: 13, scope: !153)
!172 = !DILocation(line: 95, column: 32, scope: !170)
!173 = !DILocation(line: 95, column: 36, scope: !170)
!174 = !DILocation(line: 95, column: 17, scope: !170)
!175 = !DILocation(line: 95, column: 13, scope: !170)
!176 = !DILocation(line: 91, column: 40, scope: !154)
!177 = distinct !{!177, !158, !178, !141}
!178 = !DILocation(line: 96, column: 5, scope: !151)
!179 = distinct !DISubprogram(name: "stripes", linkageName: "_Z7stripesPU3AS14NodeS1_l", scope: !1, file: !1, line: 101, type: !180, scopeLine: 102, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !182)
!180 = !DISubroutineType(types: !181)
!181 = !{!3, !11, !11, !8}
!182 = !{!183, !184, !185, !186, !187, !189}
!183 = !DILocalVariable(name: "even", arg: 1, scope: !179, file: !1, line: 101, type: !11)
!184 = !DILocalVariable(name: "odd", arg: 2, scope: !179, file: !1, line: 101, type: !11)
!185 = !DILocalVariable(name: "pairs", arg: 3, scope: !179, file: !1, line: 101, type: !8)
!186 = !DILocalVariable(name: "nodes", scope: !179, file: !1, line: 103, type: !3)
!187 = !DILocalVariable(name: "round", scope: !188, file: !1, line: 104, type: !8)
!188 = distinct !DILexicalBlock(scope: !179, file: !1, line: 104, column: 5)
!189 = !DILocalVariable(name: "i", scope: !190, file: !1, line: 105, type: !8)
!190 = distinct !DILexicalBlock(scope: !191, file: !1, line: 105, column: 9)
!191 = distinct !DILexicalBlock(scope: !192, file: !1, line: 104, column: 46)
!192 = distinct !DILexicalBlock(scope: !188, file: !1, line: 104, column: 5)
!193 = !DILocation(line: 0, scope: !179)
!194 = !DILocation(line: 103, column: 30, scope: !179)
!195 = !DILocation(line: 0, scope: !188)
!196 = !DILocation(line: 0, scope: !190)
!197 = !DILocation(line: 105, column: 9, scope: !190)
!198 = !DILocation(line: 107, column: 9, scope: !191)
!199 = !DILocation(line: 106, column: 41, scope: !200)
!200 = distinct !DILexicalBlock(scope: !190, file: !1, line: 105, column: 9)
!201 = !DILocation(line: 106, column: 13, scope: !200)
!202 = !DILocation(line: 106, column: 46, scope: !200)
!203 = !DILocation(line: 106, column: 86, scope: !200)
!204 = !DILocation(line: 106, column: 54, scope: !200)
!205 = !DILocation(line: 106, column: 91, scope: !200)
!206 = !DILocation(line: 106, column: 37, scope: !200)
!207 = !DILocation(line: 105, column: 38, scope: !200)
!208 = distinct !{!208, !197, !209, !141}
!209 = !DILocation(line: 106, column: 93, scope: !190)
!210 = !DILocation(line: 109, column: 5, scope: !179)
!211 = !DISubprogram(name: "gc_alloc", scope: !1, file: !1, line: 15, type: !212, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!212 = !DISubroutineType(types: !213)
!213 = !{!214, !215, !215}
!214 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64)
!215 = !DIBasicType(name: "unsigned int", size: 32, encoding: DW_ATE_unsigned)
!216 = distinct !DISubprogram(name: "rotate", linkageName: "_Z6rotatePU3AS15ArrayIPU3AS14NodeEl", scope: !1, file: !1, line: 112, type: !217, scopeLine: 113, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !219)
!217 = !DISubroutineType(types: !218)
!218 = !{null, !3, !8}
!219 = !{!220, !221, !222, !223, !224, !226, !229}
!220 = !DILocalVariable(name: "nodes", arg: 1, scope: !216, file: !1, line: 112, type: !3)
!221 = !DILocalVariable(name: "times", arg: 2, scope: !216, file: !1, line: 112, type: !8)
!222 = !DILocalVariable(name: "first", scope: !216, file: !1, line: 114, type: !11)
!223 = !DILocalVariable(name: "second", scope: !216, file: !1, line: 114, type: !11)
!224 = !DILocalVariable(name: "i", scope: !225, file: !1, line: 115, type: !8)
!225 = distinct !DILexicalBlock(scope: !216, file: !1, line: 115, column: 5)
!226 = !DILocalVariable(name: "third", scope: !227, file: !1, line: 116, type: !11)
!227 = distinct !DILexicalBlock(scope: !228, file: !1, line: 115, column: 38)
!228 = distinct !DILexicalBlock(scope: !225, file: !1, line: 115, column: 5)
!229 = !DILocalVariable(name: "fourth", scope: !227, file: !1, line: 116, type: !11)
!230 = !DILocation(line: 0, scope: !216)
!231 = !DILocation(line: 0, scope: !225)
!232 = !DILocation(line: 115, column: 24, scope: !228)
!233 = !DILocation(line: 115, column: 5, scope: !225)
!234 = !DILocation(line: 114, column: 29, scope: !216)
!235 = !DILocation(line: 114, column: 22, scope: !216)
!236 = !DILocation(line: 121, column: 1, scope: !216)
!237 = !DILocation(line: 116, column: 41, scope: !227)
!238 = !DILocation(line: 116, column: 26, scope: !227)
!239 = !DILocation(line: 0, scope: !227)
!240 = !DILocation(line: 117, column: 9, scope: !227)
!241 = !DILocation(line: 118, column: 29, scope: !227)
!242 = !DILocation(line: 115, column: 34, scope: !228)
!243 = distinct !{!243, !233, !244, !141}
!244 = !DILocation(line: 120, column: 5, scope: !225)
!245 = distinct !DISubprogram(name: "merge", linkageName: "_Z5mergePU3AS15ArrayIlES2_l", scope: !1, file: !1, line: 124, type: !246, scopeLine: 125, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !248)
!246 = !DISubroutineType(types: !247)
!247 = !{!8, !22, !22, !8}
!248 = !{!249, !250, !251, !252, !254, !255, !256, !257, !259, !263}
!249 = !DILocalVariable(name: "a", arg: 1, scope: !245, file: !1, line: 124, type: !22)
!250 = !DILocalVariable(name: "b", arg: 2, scope: !245, file: !1, line: 124, type: !22)
!251 = !DILocalVariable(name: "count", arg: 3, scope: !245, file: !1, line: 124, type: !8)
!252 = !DILocalVariable(name: "low", scope: !245, file: !1, line: 126, type: !253)
!253 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !8, size: 64)
!254 = !DILocalVariable(name: "high", scope: !245, file: !1, line: 126, type: !253)
!255 = !DILocalVariable(name: "low_end", scope: !245, file: !1, line: 126, type: !253)
!256 = !DILocalVariable(name: "high_end", scope: !245, file: !1, line: 126, type: !253)
!257 = !DILocalVariable(name: "hash", scope: !245, file: !1, line: 127, type: !258)
!258 = !DIBasicType(name: "unsigned long", size: 64, encoding: DW_ATE_unsigned)
!259 = !DILocalVariable(name: "cursor", scope: !260, file: !1, line: 130, type: !253)
!260 = distinct !DILexicalBlock(scope: !261, file: !1, line: 129, column: 27)
!261 = distinct !DILexicalBlock(scope: !262, file: !1, line: 129, column: 13)
!262 = distinct !DILexicalBlock(scope: !245, file: !1, line: 128, column: 48)
!263 = !DILocalVariable(name: "end", scope: !260, file: !1, line: 130, type: !253)
!264 = !DILocation(line: 0, scope: !245)
!265 = !DILocation(line: 128, column: 27, scope: !245)
!266 = !DILocation(line: 128, column: 5, scope: !245)
!267 = !DILocation(line: 126, column: 63, scope: !245)
!268 = !DILocation(line: 128, column: 16, scope: !245)
!269 = !DILocation(line: 126, column: 89, scope: !245)
!270 = !DILocation(line: 126, column: 41, scope: !245)
!271 = !DILocation(line: 129, column: 13, scope: !261)
!272 = !{!59, !59, i64 0}
!273 = !DILocation(line: 129, column: 21, scope: !261)
!274 = !DILocation(line: 129, column: 19, scope: !261)
!275 = !DILocation(line: 129, column: 13, scope: !262)
!276 = !DILocation(line: 0, scope: !260)
!277 = !DILocation(line: 132, column: 9, scope: !260)
!278 = !DILocation(line: 133, column: 9, scope: !262)
!279 = !DILocation(line: 134, column: 21, scope: !262)
!280 = !DILocation(line: 134, column: 32, scope: !262)
!281 = !DILocation(line: 134, column: 28, scope: !262)
!282 = !DILocation(line: 134, column: 26, scope: !262)
!283 = distinct !{!283, !266, !284, !141}
!284 = !DILocation(line: 135, column: 5, scope: !245)
!285 = !DILocation(line: 136, column: 5, scope: !245)
!286 = distinct !DISubprogram(name: "program", scope: !1, file: !1, line: 147, type: !76, scopeLine: 148, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !287)
!287 = !{!288, !289, !291, !292, !293, !295}
!288 = !DILocalVariable(name: "tree", scope: !286, file: !1, line: 149, type: !11)
!289 = !DILocalVariable(name: "i", scope: !290, file: !1, line: 150, type: !8)
!290 = distinct !DILexicalBlock(scope: !286, file: !1, line: 150, column: 5)
!291 = !DILocalVariable(name: "nodes", scope: !286, file: !1, line: 154, type: !3)
!292 = !DILocalVariable(name: "weighted", scope: !286, file: !1, line: 156, type: !8)
!293 = !DILocalVariable(name: "i", scope: !294, file: !1, line: 157, type: !8)
!294 = distinct !DILexicalBlock(scope: !286, file: !1, line: 157, column: 5)
!295 = !DILocalVariable(name: "threes", scope: !286, file: !1, line: 161, type: !22)
!296 = !DILocation(line: 0, scope: !286)
!297 = !DILocation(line: 0, scope: !290)
!298 = !DILocation(line: 150, column: 5, scope: !290)
!299 = !DILocation(line: 152, column: 11, scope: !286)
!300 = !DILocation(line: 152, column: 5, scope: !286)
!301 = !DILocation(line: 0, scope: !89, inlinedAt: !302)
!302 = distinct !DILocation(line: 154, column: 37, scope: !286)
!303 = !DILocation(line: 44, column: 28, scope: !89, inlinedAt: !302)
!304 = !DILocation(line: 45, column: 11, scope: !89, inlinedAt: !302)
!305 = !DILocation(line: 45, column: 15, scope: !89, inlinedAt: !302)
!306 = !DILocation(line: 154, column: 23, scope: !286)
!307 = !DILocation(line: 155, column: 5, scope: !286)
!308 = !DILocation(line: 0, scope: !294)
!309 = !DILocation(line: 157, column: 5, scope: !294)
!310 = !DILocation(line: 151, column: 36, scope: !311)
!311 = distinct !DILexicalBlock(scope: !290, file: !1, line: 150, column: 5)
!312 = !DILocation(line: 151, column: 16, scope: !311)
!313 = !DILocation(line: 150, column: 32, scope: !311)
!314 = !DILocation(line: 150, column: 24, scope: !311)
!315 = distinct !{!315, !298, !316, !141}
!316 = !DILocation(line: 151, column: 41, scope: !290)
!317 = !DILocation(line: 159, column: 5, scope: !286)
!318 = !DILocalVariable(name: "of", arg: 1, scope: !319, file: !1, line: 139, type: !8)
!319 = distinct !DISubprogram(name: "multiples", linkageName: "_ZL9multiplesl", scope: !1, file: !1, line: 139, type: !320, scopeLine: 140, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !322)
!320 = !DISubroutineType(types: !321)
!321 = !{!22, !8}
!322 = !{!318, !323, !324}
!323 = !DILocalVariable(name: "numbers", scope: !319, file: !1, line: 141, type: !22)
!324 = !DILocalVariable(name: "i", scope: !325, file: !1, line: 142, type: !8)
!325 = distinct !DILexicalBlock(scope: !319, file: !1, line: 142, column: 5)
!326 = !DILocation(line: 0, scope: !319, inlinedAt: !327)
!327 = distinct !DILocation(line: 161, column: 26, scope: !286)
!328 = !DILocation(line: 141, column: 34, scope: !319, inlinedAt: !327)
!329 = !DILocation(line: 0, scope: !325, inlinedAt: !327)
!330 = !DILocation(line: 142, column: 5, scope: !325, inlinedAt: !327)
!331 = !DILocation(line: 143, column: 31, scope: !332, inlinedAt: !327)
!332 = distinct !DILexicalBlock(scope: !325, file: !1, line: 142, column: 5)
!333 = !DILocation(line: 143, column: 9, scope: !332, inlinedAt: !327)
!334 = !DILocation(line: 143, column: 27, scope: !332, inlinedAt: !327)
!335 = !DILocation(line: 142, column: 31, scope: !332, inlinedAt: !327)
!336 = !DILocation(line: 142, column: 24, scope: !332, inlinedAt: !327)
!337 = distinct !{!337, !330, !338, !141}
!338 = !DILocation(line: 143, column: 33, scope: !325, inlinedAt: !327)
!339 = !DILocation(line: 0, scope: !319, inlinedAt: !340)
!340 = distinct !DILocation(line: 162, column: 25, scope: !286)
!341 = !DILocation(line: 141, column: 34, scope: !319, inlinedAt: !340)
!342 = !DILocation(line: 0, scope: !325, inlinedAt: !340)
!343 = !DILocation(line: 142, column: 5, scope: !325, inlinedAt: !340)
!344 = !DILocation(line: 143, column: 31, scope: !332, inlinedAt: !340)
!345 = !DILocation(line: 143, column: 9, scope: !332, inlinedAt: !340)
!346 = !DILocation(line: 143, column: 27, scope: !332, inlinedAt: !340)
!347 = !DILocation(line: 142, column: 31, scope: !332, inlinedAt: !340)
!348 = !DILocation(line: 142, column: 24, scope: !332, inlinedAt: !340)
!349 = distinct !{!349, !343, !350, !141}
!350 = !DILocation(line: 143, column: 33, scope: !325, inlinedAt: !340)
!351 = !DILocation(line: 162, column: 11, scope: !286)
!352 = !DILocation(line: 162, column: 5, scope: !286)
!353 = !DILocation(line: 163, column: 1, scope: !286)
!354 = !DILocation(line: 158, column: 25, scope: !355)
!355 = distinct !DILexicalBlock(scope: !294, file: !1, line: 157, column: 5)
!356 = !DILocation(line: 158, column: 42, scope: !355)
!357 = !DILocation(line: 158, column: 23, scope: !355)
!358 = !DILocation(line: 158, column: 18, scope: !355)
!359 = !DILocation(line: 157, column: 31, scope: !355)
!360 = !DILocation(line: 157, column: 35, scope: !355)
!361 = !DILocation(line: 157, column: 24, scope: !355)
!362 = distinct !{!362, !309, !363, !141}
!363 = !DILocation(line: 158, column: 42, scope: !294)
!364 = !DISubprogram(name: "print", scope: !1, file: !1, line: 17, type: !365, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!365 = !DISubroutineType(types: !366)
!366 = !{null, !8}
